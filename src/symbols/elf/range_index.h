/* Which of many address ranges holds an address. All zero is an empty index. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint64_t start, end;
    uint64_t value;
    uint64_t rank; /* where ranges overlap, the highest wins */
} Range;

typedef VEC(Range) RangeIndex;

/* Empty ranges are ignored. */
void range_index_add(RangeIndex *index, Range range);

/* Sorts the ranges and cuts away what is hidden. Call it once, before any search. */
void range_index_finish(RangeIndex *index);

/* NULL if no range holds the address. */
const Range *range_index_find(const RangeIndex *index, uint64_t address);

/* The position of the first of `count` ascending numbers that is at least `wanted`. */
size_t first_at_least(const uint64_t *numbers, size_t count, uint64_t wanted);
