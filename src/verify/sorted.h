/* Sorted vectors of map_pair values, as multimaps. */
#pragma once

#include "base/vec.h"

/* The index of the first pair whose high half is at least `high`. */
static inline size_t first_pair_with(const U64Vec *pairs, uint32_t high)
{
    size_t first = 0, end = pairs->count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (pairs->items[middle] >> 32 < high)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}
