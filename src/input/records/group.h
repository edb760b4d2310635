/* Leader sampling: one sample carries the running counts of all the events in a group. */
#pragma once

#include "input/records/catalogue.h"

typedef VEC(PerfRecord) PerfRecords;

/* The count that each counter had at its last sample. All zero is empty. */
typedef struct {
    Map numbers; /* index + 1 */
    U64Vec counts;
} GroupCounts;

/* Appends a copy of the leader's sample for each member whose count has grown, weighted by that
 * growth, as perf does. `leader` must not point into `out`. */
MUST_USE Error *group_expand(GroupCounts *last, Catalogue *catalogue, const PerfRecord *leader,
                             Cursor counts, PerfRecords *out);

void group_counts_free(GroupCounts *last);
