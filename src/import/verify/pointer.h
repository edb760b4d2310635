/* How a call or jump through a pointer can reach a function. */
#pragma once

#include "import/verify/routine.h"

typedef enum {
    POINTED_NEVER,   /* its binary neither holds nor computes its address */
    POINTED_PERHAPS, /* it is exported or read from the GOT, or we cannot tell */
    POINTED_SURELY,
} Pointed;

Pointed routine_pointed_to(CodeGraph *graph, Routine *routine);

/* The functions that jump to a sampled one, and that a pointer may lead to, directly or by further
 * jumps. At most two are listed. */
const Routines *routine_entrances(CodeGraph *graph, Routine *routine);
