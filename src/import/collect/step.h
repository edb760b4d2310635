/* How to get from a site to its caller. */
#pragma once

#include "import/collect/sites.h"
#include "import/unwind/unwind.h"

/* Sets `method`, `keeps_frame`, and `row` where the method needs one. */
void step_decide(Sites *sites, KnownAddress *known);

/* As sites_find for user code, with the step decided. */
static inline KnownAddress *step_find(Sites *sites, SiteCache *cache, Spaces spaces,
                                      uint64_t address, LocationKind kind)
{
    KnownAddress *known = sites_find(sites, cache, spaces, PERF_MODE_USER, address, kind);
    if (known->method == STEP_UNDECIDED)
        step_decide(sites, known);
    return known;
}

/* /proc tells of a blocked thread's stack pointer, but not of its frame pointer. Where the step
 * needs that and no callee saved it, this works it out from the function's code. */
void step_recover_frame_pointer(Sites *sites, Unwinder *unwinder, const KnownAddress *known);

UnwindStep step_take(Unwinder *unwinder, const KnownAddress *known);

/* Whether what the step finds is a return address only if a call comes before it. */
static inline bool step_is_guess(const KnownAddress *known)
{
    return known->method == STEP_BY_READ_ROW || known->method == STEP_BY_FRAME_POINTER ||
           known->method == STEP_OUT_OF_CLONE || known->method == STEP_TO_OTHER_STACK;
}

/* How code came to have a return address in this binary on its stack. */
Arrival step_arrival(const MappedModule *module, Binary *binary, uint64_t address);
