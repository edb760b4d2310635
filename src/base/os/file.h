/* Files that come from other people, and the user's own directories. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Opens a regular file for reading, and never blocks on a FIFO or a device.
 * Returns the descriptor, or -1 with errno set. `size` may be NULL. */
int file_open_regular(const char *path, uint64_t *size);

/* Replaces `contents` with the file at the formatted path: one of /proc or /sys, which has no size
 * and cannot be mapped. */
bool read_pseudo_file(Buffer *contents, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns false, with errno set, unless all of it was written. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* A file can change under its mapping. A part that it has lost then reads as zeros instead of
 * raising SIGBUS, so whoever relies on what was read calls files_check before unmapping. If a
 * parser crashes on bytes that changed under it, the process ends with that check's message. */
typedef struct {
    const uint8_t *bytes; /* NULL for an empty file */
    size_t size;
    struct FileWatch *watch;
} MappedFile;

/* Each maps a whole regular file, read-only. With the second, a change is seen best while the
 * descriptor is open, and messages call the file `name`. */
MUST_USE Error *file_map(const char *path, MappedFile *file);
MUST_USE Error *file_map_descriptor(int descriptor, const char *name, MappedFile *file);

/* Accepts a mapping that is all zero. */
void file_unmap(MappedFile *file);

/* Whether the mapped bytes may differ from what they were. Appending changes none of them, and
 * neither does giving the file's name to another. */
bool file_has_changed(const MappedFile *file);

/* Whether any mapping, even a library's, has lost a page since this one was made. It is quick. */
bool file_saw_loss(const MappedFile *file);

/* Passes `error` through, which may be NULL, unless a file that is mapped has changed: then it says
 * so instead, as that is the likelier cause. */
MUST_USE Error *files_check(Error *error);

/* A name in $TMPDIR or /var/tmp, for mkstemp or mkdtemp. The caller frees it. */
char *temporary_pattern(void);

/* A new file there, without a name. Returns -1 with errno set on failure. */
int temporary_file_open(void);

/* Creates a directory and its missing parents, for the user alone. */
MUST_USE Error *directory_create(const char *path);

/* stackview's XDG directories, which may not exist yet; NULL without a home. The caller frees. */
char *directory_for_cache(void);
char *directory_for_config(void);
