/* A file that takes its name only once it is whole. Until then it has no name, so even SIGKILL
 * leaves nothing behind. On a file system without O_TMPFILE it has a hidden name, which the next
 * writer of the same path clears away. */
#pragma once

#include "base/error.h"

typedef enum {
    REPLACE_NOTHING,      /* fail if the name is taken */
    REPLACE_FILE,         /* take the name over */
    REPLACE_KEEPING_OLD,  /* the same, and the earlier file becomes NAME.old */
    REPLACE_UNLESS_NOTED, /* the same, but db/replace.h first makes sure that it holds no notes */
} Replacement;

typedef struct {
    int descriptor; /* open for reading and writing */
    char *path;     /* the final name, with a symbolic link followed */
    char *hidden;   /* the temporary name, or NULL */
} StagedFile;

/* On success, the caller calls staged_file_close. */
MUST_USE Error *staged_file_open(const char *path, StagedFile *file);

/* Flushes the file to the disk and names it. */
MUST_USE Error *staged_file_commit(StagedFile *file, Replacement replacement);

/* Discards the file unless it was committed. Accepts one that is all zero. */
void staged_file_close(StagedFile *file);

/* Under sudo, makes the invoking user the owner of an open file. Staged files get this anyway. */
void file_give_to_invoker(int descriptor);
