#include "input/records/chunk.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "input/records/bounds.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

Chunk *chunk_over(const uint8_t *bytes, size_t size, ChunkKind kind)
{
    Chunk *chunk = NEW(Chunk);
    *chunk = (Chunk){.kind = kind, .bytes = (uint8_t *)bytes, .size = size, .holders = 1};
    return chunk;
}

/* The space is claimed first, because a full disk would otherwise show as SIGBUS. */
static uint8_t *map_disk_buffer(void)
{
    int descriptor = temporary_file_open();
    if (descriptor < 0)
        return NULL;
    void *bytes = MAP_FAILED;
    if (posix_fallocate(descriptor, 0, CHUNK_BUFFER_SIZE) == 0)
        bytes = mmap(NULL, CHUNK_BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return bytes == MAP_FAILED ? NULL : bytes;
}

Chunk *chunk_new_buffer(ChunkPool *pool)
{
    uint8_t *bytes = NULL;
    if (pool->in_memory >= PERF_LIMIT_HELD_IN_MEMORY && !pool->disk_failed) {
        bytes = map_disk_buffer();
        pool->disk_failed = !bytes;
    }
    ChunkKind kind = bytes ? CHUNK_DISK : CHUNK_MEMORY;
    if (!bytes)
        bytes = pool->spare.count ? pool->spare.items[--pool->spare.count]
                                  : memory_alloc(CHUNK_BUFFER_SIZE, 1);
    *(kind == CHUNK_DISK ? &pool->on_disk : &pool->in_memory) += CHUNK_BUFFER_SIZE;
    Chunk *chunk = chunk_over(bytes, CHUNK_BUFFER_SIZE, kind);
    chunk->pool = pool;
    return chunk;
}

void chunk_drop(Chunk *chunk)
{
    if (!chunk || --chunk->holders > 0)
        return;
    switch (chunk->kind) {
    case CHUNK_BORROWED:
        break;
    case CHUNK_WINDOW:
        madvise(chunk->bytes, chunk->size, MADV_DONTNEED);
        break;
    case CHUNK_MEMORY:
        vec_push(&chunk->pool->spare, chunk->bytes);
        chunk->pool->in_memory -= chunk->size;
        break;
    case CHUNK_DISK:
        munmap(chunk->bytes, chunk->size);
        chunk->pool->on_disk -= chunk->size;
        break;
    }
    free(chunk);
}

bool chunk_pool_is_full(const ChunkPool *pool)
{
    return pool->in_memory >= PERF_LIMIT_HELD_IN_MEMORY &&
           (pool->disk_failed || pool->on_disk >= PERF_LIMIT_HELD_ON_DISK);
}

void chunk_pool_free(ChunkPool *pool)
{
    VEC_EACH (bytes, &pool->spare)
        free(*bytes);
    vec_free(&pool->spare);
}
