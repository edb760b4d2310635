/* Many small allocations that never move and are freed together. All zero is an empty arena. */
#pragma once

#include "base/compiler.h"

typedef struct {
    struct ArenaBlock *blocks;
    size_t used, size; /* of the newest block */
} Arena;

/* Uninitialised memory, aligned to 8 bytes. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));

/* A copy of `length` bytes, followed by a NUL. */
void *arena_copy(Arena *arena, const void *bytes, size_t length) __attribute__((returns_nonnull));
char *arena_string(Arena *arena, const char *text) __attribute__((returns_nonnull));

void arena_free(Arena *arena);
