/* Bytes read front to back, from memory or from a supplier, with the next few always in one piece.
 * Nothing is copied from memory. */
#pragma once

#include "base/error.h"
#include "input/records/chunk.h"

enum {
    SOURCE_LOOKAHEAD = CHUNK_BUFFER_SIZE / 2
};

/* Writes up to `room` bytes and sets `count`, to 0 if there are none for now. */
typedef Error *SourceSupplier(void *context, uint8_t *into, size_t room, size_t *count);

/* A supplier that never waits for bytes. */
typedef struct {
    SourceSupplier *supply;
    void *context;
    bool has_ended; /* until then, having no bytes is a pause */
} Feed;

typedef struct {
    const uint8_t *at;
    size_t left;     /* bytes at hand */
    uint64_t offset; /* of `at` in the input */
    Error *error;    /* why the supplier stopped; the owner takes it */

    Chunk *chunk;
    ChunkKind memory_kind;
    SourceSupplier *supply;
    void *context;
    ChunkPool *pool;
} ByteSource;

/* Reads `size` bytes from `offset` in memory of the kind CHUNK_WINDOW or CHUNK_BORROWED. */
ByteSource byte_source_over(const uint8_t *memory, uint64_t offset, size_t size, ChunkKind kind);
ByteSource byte_source_from(SourceSupplier *supply, void *context, ChunkPool *pool);

bool byte_source_refill(ByteSource *source, size_t size);

/* Tries to have `size` bytes at hand, at most SOURCE_LOOKAHEAD. This can move `at`. */
static inline bool byte_source_has(ByteSource *source, size_t size)
{
    return source->left >= size || byte_source_refill(source, size);
}

/* Passes over bytes that are at hand. */
static inline void byte_source_advance(ByteSource *source, size_t size)
{
    source->at += size;
    source->left -= size;
    source->offset += size;
}

/* Passes over any number of bytes. Returns false if the input ends first. */
bool byte_source_skip(ByteSource *source, uint64_t size);

void byte_source_move_window(ByteSource *source);

/* The chunk to hold in order to keep the bytes at hand, of which there must be some. */
static inline Chunk *byte_source_chunk(ByteSource *source)
{
    if (!source->chunk || source->at >= source->chunk->bytes + source->chunk->size)
        byte_source_move_window(source);
    return source->chunk;
}

/* Gives up the bytes at hand; `offset` stays. */
void byte_source_close(ByteSource *source);

/* Each header tells where the next is, so each would be a cache miss of its own. Most records are
 * as long as the last, and a sample with a stack dump also has fields at its end. */
static INLINED void prefetch_headers(const uint8_t *next, size_t left, size_t last_size)
{
    enum {
        RECORDS_AHEAD = 12,
        READ_AROUND = 32
    };
    size_t ahead = RECORDS_AHEAD * last_size;
    if (ahead + READ_AROUND < left) {
        __builtin_prefetch(next + ahead - READ_AROUND);
        __builtin_prefetch(next + ahead + READ_AROUND);
    }
}
