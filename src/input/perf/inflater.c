#include "input/perf/inflater.h"

#include "base/memory.h"
#include "input/records/bounds.h"

#include <zstd.h>

static Error *check_expansion(const Inflater *inflater)
{
    uint64_t size = inflater->compressed;
    if (inflater->expanded <= PERF_LIMIT_EXPANDED_BYTES + size * PERF_LIMIT_BYTES_PER_BYTE &&
        inflater->records <= PERF_LIMIT_EXPANDED_RECORDS + size * PERF_LIMIT_RECORDS_PER_BYTE)
        return NULL;
    return error_new("the compressed data expands past the limit of %d bytes or %d records for "
                     "each of its bytes; if the recording is real, make it again without -z",
                     PERF_LIMIT_BYTES_PER_BYTE, PERF_LIMIT_RECORDS_PER_BYTE);
}

static Error *inflate_some(void *context, uint8_t *into, size_t room, size_t *count)
{
    Inflater *inflater = context;
    ZSTD_outBuffer output = {into, room, 0};
    while (output.pos == 0 && !inflater->is_damaged &&
           (inflater->piece.left > 0 || inflater->may_have_more)) {
        ZSTD_inBuffer input = {inflater->piece.at, inflater->piece.left, 0};
        size_t result = ZSTD_decompressStream(inflater->decoder, &output, &input);
        inflater->is_damaged = ZSTD_isError(result);
        inflater->may_have_more = output.pos == output.size;
        cursor_take(&inflater->piece, input.pos);
    }
    *count = output.pos;
    inflater->expanded += output.pos;
    return check_expansion(inflater);
}

Inflater *inflater_new(ChunkPool *pool)
{
    Inflater *inflater = NEW(Inflater);
    inflater->output = byte_source_from(inflate_some, inflater, pool);
    inflater->decoder = ZSTD_createDCtx();
    if (!inflater->decoder)
        memory_exhausted();
    return inflater;
}

void inflater_feed(Inflater *inflater, Cursor piece)
{
    inflater->piece = piece;
    inflater->piece_size = piece.left;
    inflater->compressed += piece.left;
}

/* What does not fit in a full piece stays in perf's compressor until the next, and perf exits
 * without asking for it. So a whole file can end inside a record, but only after a full piece. */
bool inflater_is_cut(const Inflater *inflater)
{
    enum {
        FULL_PIECE = UINT16_MAX - 64 /* the room for headers varies with perf's version */
    };
    return !inflater->is_damaged && inflater->output.left > 0 && inflater->piece_size < FULL_PIECE;
}

void inflater_free(Inflater *inflater)
{
    if (!inflater)
        return;
    byte_source_close(&inflater->output);
    ZSTD_freeDCtx(inflater->decoder);
    free(inflater);
}
