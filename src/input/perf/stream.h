/* The records of one file in the order in which they were written: decompressed, without the
 * payloads that follow some, and with damage passed over. */
#pragma once

#include "input/perf/inflater.h"
#include "input/records/format.h"
#include "input/records/trouble.h"

typedef struct {
    ByteSource source;
    bool swap;
    ChunkPool *pool;
    Trouble *trouble;

    Inflater *inflater; /* NULL until the first compressed record */
    uint64_t payload;   /* bytes to pass over before the next record */
} Stream;

/* Gives the next record and the chunk that it lies in, both valid until the next call unless the
 * chunk is held. The body of a TRACING_DATA record is the start of its payload. Returns false at
 * the end, after which call stream_close. */
bool stream_next(Stream *stream, RawRecord *record, Chunk **chunk);

/* Frees the stream's buffers, and returns the error that ended it, if any. May be repeated. */
MUST_USE Error *stream_close(Stream *stream);
