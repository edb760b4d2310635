/* The last branches that the processor took before a sample, as `perf record -b` records them.
 * Their order is not kept, so the samples of a loop share few stacks. */
#pragma once

#include "profile/rows.h"

/* The entries of one branch stack that have the same two ends. */
typedef struct {
    Id source, target; /* locations */
    uint32_t taken, mispredicted;
} Branch;

typedef struct {
    Id first_branch;
    uint32_t branch_count;
    uint32_t has_predictions; /* the processor said of some entry whether it was predicted */
} BranchStack;
