/* Files that come from other people, and the user's own directories. */
#pragma once

#include "base/error.h"

/* Opens a regular file for reading, and never blocks on a FIFO or a device.
 * Returns the descriptor, or -1 with errno set. `size` may be NULL. */
int file_open_regular(const char *path, uint64_t *size);

typedef struct {
    const uint8_t *bytes; /* NULL for an empty file */
    size_t size;
} MappedFile;

/* Maps a whole regular file, read-only. */
MUST_USE Error *file_map(const char *path, MappedFile *file);
void file_unmap(MappedFile *file);

/* Creates a directory and its missing parents, for the user alone. */
MUST_USE Error *directory_create(const char *path);

/* stackview's XDG directories, which may not exist yet; NULL without a home. The caller frees. */
char *directory_for_cache(void);
char *directory_for_config(void);
