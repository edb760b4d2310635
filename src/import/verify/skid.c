#include "import/verify/skid.h"

#include "import/callgraph/link.h"
#include "import/callgraph/parts.h"
#include "import/verify/judge.h"

/* An interrupt comes some hundred cycles after its event: time for only a few calls. */
enum {
    SKID_DEPTH = 12,
    SKID_DEPTH_AFTER_RETURN = 3,
};

typedef struct {
    Id stack;
    StackPlace place;
} Caller;

/* The recorded callers of a stack, innermost first, as far as they are plain calls. */
static size_t list_callers(CodeGraph *graph, Id stack, Caller *callers)
{
    const Profile *profile = graph->profile;
    size_t count = 0;
    for (Id id = profile->stacks.items[stack].parent; id && count < SKID_DEPTH;) {
        const Stack *row = &profile->stacks.items[id];
        StackPlace place = stack_place(graph, row->location);
        if (place.location.kind != LOCATION_RETURN || place.frame == FRAME_SIGNAL ||
            profile->edges.items[row->edge].dropped)
            break;
        callers[count++] = (Caller){id, place};
        id = row->parent;
    }
    return count;
}

static bool is_same_function(CodeGraph *graph, Routine *one, Routine *other)
{
    return one && (routine_includes(graph, one, other) || routine_includes(graph, other, one));
}

/* The first caller whose call leads to the sampled function by the rule. */
static Skid find_by_route(CodeGraph *graph, const Caller *callers, size_t count, Routine *sampled,
                          RouteRule rule)
{
    for (uint32_t at = 0; at < count; at++) {
        Routine *destination = destination_before(graph, &callers[at].place);
        if (at && (!destination || destination->kind == ROUTINE_POINTER))
            destination = callers[at - 1].place.routine;
        if (!destination)
            continue;
        Route route = route_find(
            graph,
            &(RouteStart){.module = callers[at].place.location.module, .destination = destination},
            sampled, rule);
        if (route.outcome >= ROUTE_MANY)
            return (Skid){.reason = rule == ROUTE_BY_JUMPS ? REASON_ON_STACK : REASON_RETURNED,
                          .dropped = at,
                          .route = route};
        route_free(&route);
    }
    return (Skid){0};
}

Skid skid_explain(CodeGraph *graph, Id stack)
{
    const Stack *stacks = graph->profile->stacks.items;
    Routine *sampled = stack_place(graph, stacks[stack].location).routine;
    Caller callers[SKID_DEPTH];
    size_t count = sampled ? list_callers(graph, stack, callers) : 0;
    for (uint32_t at = 0; at < count; at++)
        if (is_same_function(graph, callers[at].place.routine, sampled))
            return (Skid){.reason = REASON_ON_STACK,
                          .dropped = at + 1,
                          .same_as = stacks[callers[at].stack].edge};
    Skid skid = find_by_route(graph, callers, count, sampled, ROUTE_BY_JUMPS);
    return skid.reason ? skid
                       : find_by_route(graph, callers, MIN(count, SKID_DEPTH_AFTER_RETURN), sampled,
                                       ROUTE_BY_ONE_CALL);
}
