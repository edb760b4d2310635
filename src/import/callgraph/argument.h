/* Finds where a call through a pointer led, if a caller on the stack passed the pointer down: as
 * the address of a function, or of a constant table of methods. */
#pragma once

#include "import/callgraph/routine.h"

/* The passed function that is the goal or jumps to it, or NULL. `stack` ends in the goal, and
 * `edge` is its verdict so far. `answers` keeps what was read of each caller. */
Routine *argument_leading_to(CodeGraph *graph, Map *answers, Id stack, Id edge, Routine *goal);
