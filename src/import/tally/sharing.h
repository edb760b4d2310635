/* Finds the cache lines that several threads use in the same span of time, and that one writes. */
#pragma once

#include "base/interner.h"
#include "profile/data.h"

/* All that tells one row of a line from another. It has no padding. */
typedef struct {
    uint64_t address;
    Id total;
    uint32_t tid;
    uint32_t global; /* the caller's number for the variable there, or 0 */
    uint16_t size;
    bool writes, is_measured;
} LineUse;

typedef struct {
    LineUse use;
    uint64_t time;
    Id process; /* 0 for the kernel's memory */
    uint32_t latency;
    bool came_from_core; /* the hardware says that another core held the line */
} LineAccess;

typedef struct {
    LineUse use;
    uint32_t line; /* 1, 2, 3... */
    bool overlaps; /* as in DataTouch */
    uint64_t samples, latency;
    uint64_t line_samples;
} SharedUse;

typedef VEC(SharedUse) SharedUses;

/* All zero is empty. */
typedef struct {
    VEC(LineAccess) recent;
    Map numbers; /* of the lines that several threads have used */
    VEC(struct SharedLine) lines;
    Map visits; /* by line and thread: when that was last seen there */
    Interner use_keys;
    SharedUses uses;
} Sharing;

/* Accesses come in order of time. */
void sharing_add(Sharing *sharing, LineAccess access);

/* Ends the adding, and returns the uses of shared lines, by line. A line that only estimates speak
 * for needs `least` samples. */
const SharedUses *sharing_finish(Sharing *sharing, uint64_t least);

void sharing_free(Sharing *sharing);
