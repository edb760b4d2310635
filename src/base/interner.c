#include "base/interner.h"

#include <string.h>

#define XXH_INLINE_ALL
#define XXH_PREFETCH_DIST 4096 /* the processor does not read ahead across pages */
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length);
}

/* Keys whose hashes collide take the next free hash, which is left in *hash. */
static uint32_t search(const Interner *interner, const void *bytes, size_t length, uint64_t *hash)
{
    for (*hash = hash_bytes(bytes, length);; ++*hash) {
        uint32_t number = map_get(&interner->by_hash, *hash);
        if (!number)
            return 0;
        const InternedKey *key = &interner->keys.items[number - 1];
        if (key->length == length && (!length || memcmp(key->bytes, bytes, length) == 0))
            return number;
    }
}

uint32_t interner_find(const Interner *interner, const void *bytes, size_t length)
{
    uint64_t hash;
    return search(interner, bytes, length, &hash);
}

uint32_t interner_add(Interner *interner, const void *bytes, size_t length, bool *is_new)
{
    uint64_t hash;
    uint32_t number = search(interner, bytes, length, &hash);
    if (is_new)
        *is_new = !number;
    if (number)
        return number;
    vec_push(&interner->keys, (InternedKey){arena_copy(&interner->storage, bytes, length), length});
    return map_get_or_put(&interner->by_hash, hash, (uint32_t)interner->keys.count);
}

uint32_t interner_add_string(Interner *interner, const char *text, bool *is_new)
{
    return interner_add(interner, text, strlen(text), is_new);
}

void interner_free(Interner *interner)
{
    vec_free(&interner->keys);
    map_free(&interner->by_hash);
    arena_free(&interner->storage);
}
