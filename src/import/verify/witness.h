/* What the recording as a whole shows below each return address. The code does not say where a
 * pointer leads, but other samples may have caught its target running. */
#pragma once

#include "import/verify/judge.h"

typedef struct {
    Map noted;   /* by the caller's location, the callee's routine and its list */
    Map numbers; /* in `lists`, from 1, by the caller's location */
    VEC(Seen) lists;
} Witnesses;

/* `has_skipped` says that the walk passed over the callee's real caller. */
void witnesses_note(Witnesses *witnesses, CodeGraph *graph, Id caller, Routine *callee,
                    bool has_skipped);

/* Valid until the next note. */
Seen witnesses_below(const Witnesses *witnesses, Id caller);

void witnesses_free(Witnesses *witnesses);
