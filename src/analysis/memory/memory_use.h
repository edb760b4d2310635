/* The samples that have a data address, by where they were served, by data and by code. */
#pragma once

#include "analysis/memory/shared_line.h"

typedef struct {
    Amount amount;
    uint64_t latency; /* the sum, in cycles */
} MemoryCell;

typedef struct {
    MemoryCell all, levels[MEMORY_LEVEL_COUNT];
} MemorySums;

typedef struct {
    const char *name;
    const char *path; /* of a variable's or a mapping's file; else "" */
    CostSite place;   /* of a function or a line */
    MemorySums sums;
    CostSites sites; /* of data: the user's lines that touch it, heaviest first */
} MemoryRow;

typedef enum {
    MEMORY_BY_VARIABLE,
    MEMORY_BY_FIELD,
    MEMORY_BY_MAPPING,
    MEMORY_BY_FUNCTION,
    MEMORY_BY_LINE,
    MEMORY_TABLE_COUNT,
} MemoryTable;

typedef VEC(MemoryRow) MemoryRows;

typedef struct {
    const Analysis *analysis;
    uint64_t least;
    /* The event has no addresses of its own, so there are only variables and shared lines. */
    bool is_estimated;
    MemorySums sums;
    MemoryRows tables[MEMORY_TABLE_COUNT]; /* each heaviest first */
    SharedLines shared;
    Arena names;
} MemoryUse;

bool profile_has_memory_use(const Profile *profile);

/* Of one function's own samples, or for 0 of all. Only the rows with at least the weight `least`
 * have sites. The result needs memory_use_free on failure too. */
MUST_USE Error *memory_use_collect(const Analysis *analysis, LabelId function, uint64_t least,
                                   MemoryUse *use);
void memory_use_free(MemoryUse *use);

const char *memory_level_name(MemoryLevel level);
