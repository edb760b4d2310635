/* The files of a tar or zip archive, in a private temporary directory. An archive chooses only the
 * last part of each name, and makes nothing but regular files, so it cannot reach outside. */
#pragma once

#include "base/interner.h"
#include "input/input_file.h"

#include <sys/types.h>

enum {
    UNPACK_LIMIT_ENTRIES = 20000
};

typedef struct {
    char *name; /* in the archive */
    char *path; /* here; files that shared a directory there share one here */
} UnpackedFile;

/* All zero is empty. */
typedef struct {
    char *directory; /* NULL until it is needed */
    pid_t remover;   /* a process that removes it once `lifeline` is closed */
    int lifeline;
    VEC(UnpackedFile) files;
    Interner folders;
    size_t entries;
} Unpack;

#define AUTO_UNPACK SCOPED(unpack_free)

/* Adds the files of an archive, and of the archives in it. */
MUST_USE Error *unpack_archive(Unpack *unpack, InputFile *archive);

/* Adds the input itself as the last file, for a reader that needs a path. */
MUST_USE Error *unpack_file(Unpack *unpack, InputFile *file);

/* Removes the directory. */
void unpack_free(Unpack *unpack);
