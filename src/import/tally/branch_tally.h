/* Turns samples' branch stacks into the profile's rows. */
#pragma once

#include "import/collect/walk.h"

/* All zero is empty. */
typedef struct {
    VEC(Branch) entries; /* of the sample in hand */
    Map stacks;          /* by the hash of their branches */
    Id last;
} BranchTally;

/* For a walking thread: appends the sites of each entry's two ends to the walker's list. */
void branch_tally_find_sites(const Walker *walker, const PerfSample *sample, Spaces spaces);

/* Makes `last` the row of the stack whose entries have been pushed, or 0 if none has. */
void branch_tally_end_stack(BranchTally *tally, Profile *profile, bool has_predictions);

void branch_tally_free(BranchTally *tally);
