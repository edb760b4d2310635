/* What the machine code says of each caller-callee edge, and how to repair it.
 *
 * The repaired form of stack S, with E its edge, is: the repaired form of S's parent, less its
 * last E.dropped recorded locations and whatever was inferred below them; then E's inferred
 * locations; then S's own location. */
#pragma once

#include "profile/rows.h"

typedef enum {
    VERDICT_UNVERIFIABLE,
    VERDICT_CONFIRMED,
    VERDICT_TAIL_CALL,
    VERDICT_SKIPPED_CALLER,
    VERDICT_SKID,
    VERDICT_FOLDED,
    VERDICT_TRUNCATED,
    VERDICT_IMPOSSIBLE,
    VERDICT_COUNT,
} Verdict;

typedef struct {
    uint32_t verdict;  /* Verdict */
    Id caller, callee; /* locations; `callee` is one of those that share this edge */
    uint32_t dropped;
    Id first_inferred; /* with `inferred_count`, a run of rows, outermost first */
    uint32_t inferred_count;
    const char *target; /* what the call instruction really calls */
} Edge;

typedef struct {
    Id location;
} Inferred;
