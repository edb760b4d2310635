/* The bytes of a file or a pipe, with any compression taken off. */
#pragma once

#include "base/progress.h"
#include "base/span.h"

#include <sys/stat.h>

enum {
    /* What an input may expand to, all layers together: an allowance, and more for each byte. */
    INPUT_LIMIT_EXPANDED_BYTES = 256 << 20,
    INPUT_LIMIT_BYTES_PER_BYTE = 500,
    INPUT_LIMIT_LAYERS = 4, /* of compression, and of archives */
};

/* Shared by an input and all that is unpacked from it. Start with only `progress`, or NULL. */
typedef struct {
    const Progress *progress;
    uint64_t packed, expanded;
} Expansion;

/* Counts unpacked bytes, and fails past the limit. */
MUST_USE Error *expansion_add(Expansion *expansion, uint64_t bytes);

typedef struct {
    int descriptor;
    struct stat status; /* of the descriptor, which may be a temporary copy */
    uint64_t modified;  /* in nanoseconds since 1970; 0 for a pipe */
    Buffer head;        /* the first bytes, which reading gives again; empty for a directory */
    bool is_compressed;
    bool is_cut; /* the compressed data broke off */

    Expansion *expansion;
    uint64_t done;
    struct gzFile_s *gzip;
    struct archive *filter;
} InputFile;

#define AUTO_INPUT_FILE SCOPED(input_file_close)

/* "-" is standard input. The head holds 512 bytes, if there are so many. Call input_file_close
 * whatever happens. Errors here and below do not name the input: add that as context. */
MUST_USE Error *input_file_open(const char *path, Expansion *expansion, InputFile *file);

/* Lengthens the head to `size` bytes, if there are so many. Only before the first read. */
MUST_USE Error *input_file_peek(InputFile *file, size_t size);

static inline Span input_file_head(const InputFile *file)
{
    const char *start = buffer_text(&file->head);
    return (Span){start, start + file->head.length};
}

bool input_file_is_archive(const InputFile *file);

/* `count` is 0 at the end. */
MUST_USE Error *input_file_read(InputFile *file, void *into, size_t room, size_t *count);

/* Writes all the bytes to a temporary file. */
MUST_USE Error *input_file_copy(InputFile *file, int descriptor);

/* Makes the descriptor a regular file that holds all the bytes, with its offset just after the
 * head. That takes a temporary copy of a pipe or of compressed data. Only before the first read. */
MUST_USE Error *input_file_make_seekable(InputFile *file);

/* Accepts a file that is all zero. */
void input_file_close(InputFile *file);

/* For those who unpack: libarchive's complaint, and writing to a temporary file. */
ERROR_MAKER Error *input_damage(struct archive *archive);
MUST_USE Error *input_write(int descriptor, const void *bytes, size_t size);
