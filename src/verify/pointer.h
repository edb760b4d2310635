/* Whether a call through a pointer can reach a function, by whether its binary holds or computes
 * its address anywhere. */
#pragma once

#include "verify/routine.h"

typedef enum {
    POINTED_NEVER,
    POINTED_PERHAPS, /* it is exported or in the GOT, or we cannot tell */
    POINTED_SURELY,
} Pointed;

/* The first question about a module reads all of it. */
Pointed routine_pointed_to(CodeGraph *graph, const Routine *routine);

/* Accepts NULL. */
void pointees_free(struct Pointees *pointees);
