/* How a call or jump through a pointer can reach a function. */
#pragma once

#include "import/callgraph/references.h"
#include "import/callgraph/routine.h"

/* For a pointer that is used in module `user`, by all that the sampled modules say. */
Pointed routine_pointed_to(CodeGraph *graph, Routine *routine, Id user);

/* Whether a pointer may lead to another function that jumps to it. */
bool routine_has_entrances(CodeGraph *graph, Routine *routine);

/* Where a pointer may have led, given that control then came to a goal by jumps alone. */
typedef struct {
    Routines routines; /* the goal itself, or functions that jump to it */
    bool is_open;      /* there may be others */
    bool is_seen;      /* other samples show those that are not the goal */
} Targets;

/* The pointer is used in module `user`. `seen` holds the functions that other samples show at the
 * same return address. The caller frees the routines. */
Targets pointer_targets(CodeGraph *graph, Id user, const Routines *seen, Routine *goal);
