/* What depends on the profile alone. Successive analyses share one. */
#pragma once

#include "analysis/tree/analysis.h"
#include "base/os/thread_pool.h"

/* Where StackOrder lists the totals of a stack, and then of those that go on from it. */
typedef struct {
    uint32_t first, end;
} Extent;

/* What listing needs of one of the profile's totals. */
typedef struct {
    Id total, stack, thread;
} TotalKey;

/* The tree of recorded stacks, or of repaired ones, in depth-first order. */
typedef struct {
    Extent *extents;  /* by stack */
    TotalKey *totals; /* in the order of their stacks, ended by one of zeros */
} StackOrder;

typedef struct {
    size_t users, analyses_made;
    Analysis *canonical; /* see analysis_canonical; it is not counted among the users */
    ShortNames short_names;
    Id *merged_with[SHAPE_NAMES_COUNT]; /* by function: the first of its label; made on demand */
    uint8_t *suspicions;                /* by stack, or NULL */
    uint64_t frame_count;               /* see profile_frame_count */
    bool drops_frames;                  /* some repair does, so the two trees of stacks differ */
    StackOrder orders[2];               /* see catalog_order */
} Catalog;

/* Gives the analysis a new one, which is ready once the caller has closed the pool. */
void catalog_start(Analysis *analysis, ThreadPool *pool);
void catalog_free(Catalog *catalog);

/* Whether a stack's frames may follow others than its parent's. */
bool catalog_skips_parents(const Analysis *analysis);

/* For the stacks that the analysis shows. Made on demand. */
const StackOrder *catalog_order(const Analysis *analysis);
