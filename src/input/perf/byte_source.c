#include "input/perf/byte_source.h"

#include <string.h>

enum {
    WINDOW_SIZE = 8 << 20
};

ByteSource byte_source_over(const uint8_t *memory, uint64_t offset, size_t size, ChunkKind kind)
{
    return (ByteSource){
        .at = size ? memory + offset : NULL, .left = size, .offset = offset, .memory_kind = kind};
}

ByteSource byte_source_from(SourceSupplier *supply, void *context, ChunkPool *pool)
{
    return (ByteSource){.supply = supply, .context = context, .pool = pool};
}

static size_t room_from_here(const ByteSource *source)
{
    return source->chunk ? (size_t)(source->chunk->bytes + source->chunk->size - source->at) : 0;
}

static void move_to_new_buffer(ByteSource *source)
{
    Chunk *fresh = chunk_new_buffer(source->pool);
    if (source->left)
        memcpy(fresh->bytes, source->at, source->left);
    chunk_drop(source->chunk);
    source->chunk = fresh;
    source->at = fresh->bytes;
}

bool byte_source_refill(ByteSource *source, size_t size)
{
    if (!source->supply || source->error)
        return false;
    if (room_from_here(source) < size)
        move_to_new_buffer(source);
    while (source->left < size) {
        size_t count = 0;
        source->error = source->supply(source->context, (uint8_t *)source->at + source->left,
                                       room_from_here(source) - source->left, &count);
        source->left += count;
        if (source->error || count == 0)
            break;
    }
    return source->left >= size;
}

bool byte_source_skip(ByteSource *source, uint64_t size)
{
    while (size > 0 && byte_source_has(source, 1)) {
        size_t step = (size_t)MIN(size, source->left);
        byte_source_advance(source, step);
        size -= step;
    }
    return size == 0;
}

void byte_source_move_window(ByteSource *source)
{
    size_t before = (size_t)(source->offset % WINDOW_SIZE);
    chunk_drop(source->chunk);
    source->chunk = chunk_over(source->at - before, MIN(before + source->left, (size_t)WINDOW_SIZE),
                               source->memory_kind);
}

void byte_source_close(ByteSource *source)
{
    chunk_drop(source->chunk);
    error_free(source->error);
    *source = (ByteSource){.offset = source->offset};
}
