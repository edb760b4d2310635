/* The branches in the branch stacks of the samples that all filters leave. Each entry counts once,
 * whatever its sample's weight. */
#pragma once

#include "analysis/tree/analysis.h"

typedef struct {
    uint64_t taken, mispredicted;
} BranchCounts;

static inline void branch_counts_add(BranchCounts *sum, BranchCounts counts)
{
    sum->taken += counts.taken;
    sum->mispredicted += counts.mispredicted;
}

typedef struct {
    Id source, target; /* locations */
    BranchCounts counts;
} RankedBranch;

typedef struct {
    VEC(RankedBranch) rows; /* by mispredictions, then by times taken */
    BranchCounts sum;
    bool has_predictions; /* without them, no misprediction is known */
    Id other_event;       /* one that has branch stacks, if the selected one has none */
} BranchRanking;

/* One end of a branch, as the shape shows it. */
typedef struct {
    const char *name; /* of the function; lives with the analysis */
    LabelId label;
    Id module, file;
    uint32_t line;
    uint64_t address;
} BranchEnd;

static inline bool profile_has_branches(const Profile *profile)
{
    return profile->branch_stacks.count > 1 && profile->store;
}

/* Reads the samples, if any has branches. The ranking needs branch_ranking_free on failure too. */
MUST_USE Error *branch_ranking_build(const Analysis *analysis, BranchRanking *ranking);
void branch_ranking_free(BranchRanking *ranking);

/* Appends why the ranking is empty or has no mispredictions, if so. */
void branch_ranking_caveat(const Analysis *analysis, const BranchRanking *ranking, Buffer *out);

BranchEnd branch_end(const Analysis *analysis, Id location);

/* Appends "main.c:12" or, without a line, "libc.so.6+0x1f40". */
void branch_end_describe_place(const Profile *profile, const BranchEnd *end, Buffer *out);

/* Appends the function and the place, without the function if that is `source`'s. `source` may be
 * NULL. */
void branch_end_describe(const Profile *profile, const BranchEnd *end, const BranchEnd *source,
                         Buffer *out);

/* The mispredictions as a share of the times taken. */
static inline double branch_counts_percent(BranchCounts counts)
{
    return amount_percent((Amount){.weight = counts.mispredicted},
                          (Amount){.weight = counts.taken});
}
