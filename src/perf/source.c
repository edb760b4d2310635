#include "perf/source.h"

#include <string.h>

enum {
    WINDOW_SIZE = 8 << 20
};

Source source_over(const uint8_t *memory, uint64_t offset, size_t size, ChunkKind kind)
{
    return (Source){
        .at = size ? memory + offset : NULL, .left = size, .offset = offset, .memory_kind = kind};
}

Source source_from(SourceSupplier *supply, void *context, ChunkPool *pool)
{
    return (Source){.supply = supply, .context = context, .pool = pool};
}

static size_t room_from_here(const Source *source)
{
    return source->chunk ? (size_t)(source->chunk->bytes + source->chunk->size - source->at) : 0;
}

static void move_to_new_buffer(Source *source)
{
    Chunk *fresh = chunk_new_buffer(source->pool);
    if (source->left)
        memcpy(fresh->bytes, source->at, source->left);
    chunk_drop(source->chunk);
    source->chunk = fresh;
    source->at = fresh->bytes;
}

bool source_refill(Source *source, size_t size)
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

bool source_skip(Source *source, uint64_t size)
{
    while (size > 0 && source_has(source, 1)) {
        size_t step = (size_t)MIN(size, source->left);
        source_advance(source, step);
        size -= step;
    }
    return size == 0;
}

void source_move_window(Source *source)
{
    size_t before = (size_t)(source->offset % WINDOW_SIZE);
    chunk_drop(source->chunk);
    source->chunk = chunk_over(source->at - before, MIN(before + source->left, (size_t)WINDOW_SIZE),
                               source->memory_kind);
}

void source_close(Source *source)
{
    chunk_drop(source->chunk);
    error_free(source->error);
    *source = (Source){.offset = source->offset};
}
