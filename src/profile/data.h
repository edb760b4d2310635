/* The rows that say which data the samples touched. */
#pragma once

#include "profile/rows.h"

enum {
    CACHE_LINE_SIZE = 64
};

/* Where a load was served. */
typedef enum {
    MEMORY_NONE, /* the sample is no load or store, or does not say */
    MEMORY_L1,
    MEMORY_FILL_BUFFER,
    MEMORY_L2,
    MEMORY_L3,
    MEMORY_OTHER_CORE,
    MEMORY_RAM,
    MEMORY_REMOTE,
    MEMORY_OTHER, /* L4, persistent or uncached memory, a device */
    MEMORY_UNKNOWN,
    MEMORY_STORE, /* it is no load */
    MEMORY_LEVEL_COUNT,
} MemoryLevel;

typedef enum {
    REGION_UNKNOWN,
    REGION_HEAP,
    REGION_STACK,
    REGION_ANONYMOUS,
    REGION_FILE,
    REGION_KERNEL,
    REGION_KIND_COUNT,
} RegionKind;

/* A kind of mapping, a file, or a global variable in one. */
typedef struct {
    uint32_t kind; /* RegionKind */
    const char *path, *variable;
} DataRegion;

/* The part of a total's samples that touched some bytes of a shared cache line, or that is
 * estimated to have touched a variable. As a part, it follows whatever filters or cuts the total.
 */
typedef struct {
    Id total;
    uint64_t samples, out_of; /* the second is what the total had at import */
    Id region;                /* 0 if unknown */

    uint32_t line; /* 1, 2, 3... in its recording; 0, as all that follows, in a variable's row */
    uint64_t address;
    uint32_t offset, size; /* within the line */
    uint32_t writes;
    uint32_t overlaps; /* several threads use these very bytes, and one writes them */
    uint64_t latency;  /* the samples' sum */
    const char *name;  /* a global's variable and field, as in "stats.hits"; else "" */
} DataTouch;
