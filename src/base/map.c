#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>

void map_reserve(Map *map, size_t count)
{
    size_t capacity = MAX(map->capacity, 16);
    while (count * 4 > capacity * 3)
        capacity *= 2;
    if (capacity == map->capacity)
        return;
    Map grown = {memory_for_table(capacity, sizeof(MapSlot)), map->count, capacity};
    for (size_t at = 0; at < map->capacity; at++)
        if (map->slots[at].value)
            *map_probe(&grown, map->slots[at].key) = map->slots[at];
    free(map->slots);
    *map = grown;
}

void map_put(Map *map, uint64_t key, uint32_t value)
{
    if (map_get_or_put(map, key, value) != value)
        map_probe(map, key)->value = value;
}

void map_free(Map *map)
{
    free(map->slots);
    *map = (Map){0};
}
