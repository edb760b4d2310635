/* A hash map from 64-bit keys to non-zero 32-bit values. All zero is an empty map. */
#pragma once

#include "base/compiler.h"

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t key;
    uint32_t value; /* 0 marks a free slot */
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity; /* the capacity is a power of two */
} Map;

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t hash_mix(uint64_t key)
{
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93U;
    return key ^ key >> 32;
}

/* The slot that holds the key, or the free slot where it belongs. The map must have slots. */
static inline MapSlot *map_probe(const Map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = hash_mix(key) & mask;
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

/* The key's value, or 0. */
static inline uint32_t map_get(const Map *map, uint64_t key)
{
    return map->slots ? map_probe(map, key)->value : 0;
}

/* Makes room for `count` keys in all. */
void map_reserve(Map *map, size_t count);

/* The key's value; if it had none, stores and returns `fresh`. */
static inline uint32_t map_get_or_put(Map *map, uint64_t key, uint32_t fresh)
{
    if (!map->slots || (map->count + 1) * 4 > map->capacity * 3)
        map_reserve(map, map->count + 1);
    MapSlot *slot = map_probe(map, key);
    if (!slot->value) {
        *slot = (MapSlot){key, fresh};
        map->count++;
    }
    return slot->value;
}

void map_put(Map *map, uint64_t key, uint32_t value);
void map_free(Map *map);
