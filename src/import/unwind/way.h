/* Finds ways through machine code by its direct jumps: first those with the fewest calls, which
 * may never return, and of these the shortest. */
#pragma once

#include "arch/architecture.h"
#include "base/map.h"
#include "base/vec.h"
#include "symbols/binary.h"

#define WAY_TO_RETURN UINT64_MAX
#define WAY_TO_TABLE (UINT64_MAX - 1) /* a jump to an address that was computed */

typedef struct {
    uint64_t address;
    uint32_t before; /* the index of the stop before it, plus one */
} WayStop;

typedef struct {
    U64Vec way; /* the result: the addresses of the instructions before the goal */

    Binary *binary;
    uint64_t goal, end;
    VEC(WayStop) stops, after_calls;
    size_t next;
    Map seen;
} WaySearch;

/* `goal` is an address or one of the two above. No call that ends at `end` returns. */
WaySearch way_search(Binary *binary, uint64_t start, uint64_t goal, uint64_t end);

/* Finds the way to the next instruction that is a goal. It gives up after some thousands. */
bool way_next(WaySearch *search);

void way_search_free(WaySearch *search);
