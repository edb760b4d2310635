#include "base/arena.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_BLOCK = 4 << 10,
    LARGEST_BLOCK = 1 << 20,
    ALIGNMENT = 8,
};

struct ArenaBlock {
    struct ArenaBlock *older;
    _Alignas(ALIGNMENT) char bytes[];
};

void *arena_alloc(Arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        memory_exhausted();
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->blocks || size > arena->size - arena->used) {
        size_t usual = MIN(MAX(arena->size * 2, SMALLEST_BLOCK), LARGEST_BLOCK);
        size_t block_size = MAX(size, usual);
        struct ArenaBlock *block = memory_alloc(1, sizeof *block + block_size);
        block->older = arena->blocks;
        *arena = (Arena){.blocks = block, .size = block_size};
    }
    arena->used += size;
    return arena->blocks->bytes + arena->used - size;
}

void *arena_copy(Arena *arena, const void *bytes, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *arena_string(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

void arena_free(Arena *arena)
{
    while (arena->blocks) {
        struct ArenaBlock *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (Arena){0};
}
