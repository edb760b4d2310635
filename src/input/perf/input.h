/* Opens a recording in any of its forms as one stream of records for each of its files. */
#pragma once

#include "base/buffer.h"
#include "base/os/file.h"
#include "input/perf/stream.h"
#include "input/records/catalogue.h"

/* Start with only `catalogue` set. It must not move once opened. */
typedef struct {
    Catalogue *catalogue;
    VEC(Stream) streams;
    VEC(MappedFile) mappings;
    ChunkPool pool;
    uint64_t size; /* 0 for a pipe */

    const Feed *feed; /* NULL for a file or a pipe */
    int pipe;
    bool owns_pipe;
    Buffer prefix; /* read from the pipe before we got it */
    size_t prefix_used;
} Input;

/* See the functions of reader.h. Whether or not these succeed, call input_close. */
MUST_USE Error *input_open_path(Input *input, const char *path);
MUST_USE Error *input_open_descriptor(Input *input, int descriptor, const void *prefix,
                                      size_t prefix_size);
MUST_USE Error *input_open_memory(Input *input, const void *bytes, size_t size);
void input_open_feed(Input *input, const Feed *feed);

/* Fails if a file has shrunk since it was opened. */
MUST_USE Error *input_check(const Input *input);

/* Nothing else may still hold a chunk. */
void input_close(Input *input);
