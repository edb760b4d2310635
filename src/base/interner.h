/* Numbers distinct byte strings 1, 2, 3... in order of first sight. All zero is empty.
 * A struct without padding serves as a key too. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

typedef struct {
    const char *bytes; /* 8-byte aligned and followed by a NUL; never moves */
    size_t length;
} InternedKey;

typedef struct {
    VEC(InternedKey) keys; /* number N is at index N - 1 */
    Map by_hash;
    Arena storage;
} Interner;

uint64_t hash_bytes(const void *bytes, size_t length);

/* The key's number. `is_new`, which may be NULL, says whether this call added it. */
uint32_t interner_add(Interner *interner, const void *bytes, size_t length, bool *is_new);
uint32_t interner_add_string(Interner *interner, const char *text, bool *is_new);

/* The key's number, or 0. */
uint32_t interner_find(const Interner *interner, const void *bytes, size_t length);

static inline const char *interner_key(const Interner *interner, uint32_t number)
{
    return interner->keys.items[number - 1].bytes;
}

/* The interner's one copy of these bytes. */
static inline const void *interner_keep(Interner *interner, const void *bytes, size_t length)
{
    return interner_key(interner, interner_add(interner, bytes, length, NULL));
}

void interner_free(Interner *interner);
