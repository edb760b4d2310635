/* Finds where a sampled function belongs, if its stack is from a later moment. */
#pragma once

#include "import/callgraph/route.h"

typedef struct {
    Reason reason;    /* REASON_NONE if skid does not explain the stack */
    uint32_t dropped; /* recorded frames that were entered after the event */
    Id same_as;       /* an edge whose inferred frames lead to the function; else see `route` */
    Route route;
} Skid;

/* `stack` ends in the sampled instruction, and the stacks above it have their edges. The caller
 * frees the route. */
Skid skid_explain(CodeGraph *graph, Id stack);
