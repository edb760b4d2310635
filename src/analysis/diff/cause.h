/* What a diff comes down to: the user's function that explains it, the elapsed time, the kinds of
 * cost, and what the compiler did differently. */
#pragma once

#include "analysis/costs/costs.h"
#include "analysis/diff/recompiled.h"

typedef struct {
    CostKind kind;
    Change change;
} KindChange;

typedef struct {
    /* The user's function that changed most, with the library code that it calls; 0 if none did so
     * beyond noise. `callee` is the library function that holds most of that change, or 0. */
    LabelId label, callee;
    Change change;
    uint64_t old_elapsed, new_elapsed; /* nanoseconds; both 0 if either is unknown */
    VEC(KindChange) kinds;             /* those with samples, the largest change first */
    Recompilations recompiled;
} Cause;

Cause cause_find(const Analysis *joined);
void cause_free(Cause *cause);

/* Appends a line for each part that has something to say. */
void cause_describe(const Analysis *joined, const Cause *cause, Buffer *out);
