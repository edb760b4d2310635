/* Finds the stretch of time whose stacks are least like those of the rest. */
#pragma once

#include "analysis/chronology.h"

typedef struct {
    uint64_t from, to;      /* both 0 if nothing stands out from chance */
    const Analysis *source; /* one of the chronology's */
    LabelId label;          /* the function that makes it unusual */
    LabelId caller;      /* if that is a library's: the user's function that calls it there, or 0 */
    Id thread;           /* the last row of the one that has most of it there */
    double share, usual; /* of the samples that hold it, there and in all, from 0 to 1 */
    double score;
} Spike;

/* Looks within from..to, where `to` 0 is the end. `progress` may be NULL. */
MUST_USE Error *spike_find(const Chronology *chronology, uint64_t from, uint64_t to,
                           const Progress *progress, Spike *spike);

/* Appends "compact is in 98% of the stacks, against 1.2% overall", or "qsort under main is
 * in...". */
void spike_describe(const Spike *spike, Buffer *out);
