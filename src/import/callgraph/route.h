/* The ways from a call's destination to the function recorded below it, by steps that leave no
 * return address in the recorded stack. */
#pragma once

#include "import/callgraph/routine.h"

typedef enum {
    ROUTE_BY_JUMPS,
    /* One call from the function that owns the frame pointer, with jumps before it, and jumps or
     * calls from functions without a frame after it. */
    ROUTE_PAST_FRAME,
    ROUTE_BY_ONE_CALL, /* with jumps before and after */
} RouteRule;

typedef enum {
    ROUTE_NONE,
    ROUTE_LOST,    /* only through code that could not be followed */
    ROUTE_POINTER, /* only through a call or jump by pointer */
    ROUTE_MANY,
    ROUTE_ONE,
} RouteOutcome;

/* A function on the way. Its `exits` are the addresses after the instructions that lead on; a
 * function with none is "[missing caller]". */
typedef struct {
    Id module;
    uint32_t first_exit, exit_count;
} Waypoint;

/* What all the ways share, outermost first. None if the destination is the goal. */
typedef struct {
    RouteOutcome outcome;
    VEC(Waypoint) waypoints;
    U64Vec exits;
    bool rests_on_samples;
} Route;

/* The functions that other samples show below one return address. */
typedef struct {
    Routines next;    /* with only jumps between */
    Routines further; /* with a skipped caller between */
} Seen;

/* The recorded call. */
typedef struct {
    Id module;
    Routine *destination;
    Seen seen;
} RouteStart;

Route route_find(CodeGraph *graph, const RouteStart *start, Routine *goal, RouteRule rule);
bool route_has_gap(const Route *route);
void route_free(Route *route);
