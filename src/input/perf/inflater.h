/* The one zstd stream that a file's compressed records are pieces of. */
#pragma once

#include "base/cursor.h"
#include "input/perf/byte_source.h"

typedef struct {
    ByteSource output;
    struct ZSTD_DCtx_s *decoder;
    Cursor piece;
    uint64_t compressed, expanded, records;
    size_t piece_size;
    bool may_have_more; /* the decoder may hold output that needs no further input */
    bool is_damaged;    /* nothing after the damage can be decoded */
} Inflater;

Inflater *inflater_new(ChunkPool *pool);

/* The piece must stay valid until `output` has run dry. */
void inflater_feed(Inflater *inflater, Cursor piece);

/* After the last piece: whether further pieces were written, and are missing. */
bool inflater_is_cut(const Inflater *inflater);

/* Accepts NULL. */
void inflater_free(Inflater *inflater);
