/* Pieces of the input, kept while a waiting record or a batch points into them. */
#pragma once

#include "base/vec.h"

enum {
    CHUNK_BUFFER_SIZE = 1 << 20
};

typedef enum {
    CHUNK_BORROWED, /* the caller's memory */
    CHUNK_WINDOW,   /* part of a mapped file, whose pages are given back after use */
    CHUNK_MEMORY,   /* a buffer for bytes from a pipe or a decompressor */
    CHUNK_DISK,     /* the same in a temporary file, once memory has had its share */
} ChunkKind;

typedef struct {
    ChunkKind kind;
    uint8_t *bytes;
    size_t size;
    size_t holders;
    uint64_t last_batch; /* the number of the latest batch among the holders */
    struct ChunkPool *pool;
} Chunk;

/* All zero is an empty pool. */
typedef struct ChunkPool {
    VEC(uint8_t *) spare;
    uint64_t in_memory, on_disk; /* bytes of buffers in use */
    bool disk_failed;
} ChunkPool;

/* Both return a chunk with one holder. A window starts at a page boundary. */
Chunk *chunk_over(const uint8_t *bytes, size_t size, ChunkKind kind);
Chunk *chunk_new_buffer(ChunkPool *pool);

static inline Chunk *chunk_hold(Chunk *chunk)
{
    chunk->holders++;
    return chunk;
}

/* Accepts NULL. */
void chunk_drop(Chunk *chunk);

/* Whether buffers should be given back before more are asked for. */
bool chunk_pool_is_full(const ChunkPool *pool);

/* All chunks must have been dropped. */
void chunk_pool_free(ChunkPool *pool);
