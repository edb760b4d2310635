#include "base/ancestry.h"

#include "base/memory.h"

#include <stdlib.h>

static uint32_t parent_of(const uint32_t *parents, size_t stride, size_t id)
{
    return parents[id * (stride / sizeof *parents)];
}

Ancestry ancestry_new(const uint32_t *parents, size_t stride, size_t count)
{
    /* Holds a row's number of descendants until it is placed, then where its next child goes. */
    AUTO_FREE uint32_t *next = NEW_ARRAY(uint32_t, count);
    for (size_t id = count - 1; id > 0; id--)
        next[parent_of(parents, stride, id)] += next[id] + 1;

    Ancestry ancestry = {memory_alloc(count, sizeof(Visit)), count};
    ancestry.visits[0] = (Visit){0, (uint32_t)count};
    next[0] = 1;
    for (uint32_t id = 1; id < count; id++) {
        uint32_t *sibling = &next[parent_of(parents, stride, id)];
        uint32_t position = *sibling;
        *sibling += next[id] + 1;
        ancestry.visits[position] = (Visit){id, *sibling};
        next[id] = position + 1;
    }
    return ancestry;
}

void ancestry_free(Ancestry *ancestry)
{
    free(ancestry->visits);
    *ancestry = (Ancestry){0};
}

void ancestry_keep_outermost(const Ancestry *ancestry, uint32_t *keys, size_t key_count)
{
    AUTO_FREE uint32_t *covered_until = NEW_ARRAY(uint32_t, key_count);
    for (size_t position = 0; position < ancestry->count; position++) {
        Visit visit = ancestry->visits[position];
        uint32_t *key = &keys[visit.id];
        if (position < covered_until[*key])
            *key = 0;
        else
            covered_until[*key] = visit.end;
    }
}
