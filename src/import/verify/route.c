#include "import/verify/route.h"

#include "base/memory.h"
#include "import/verify/link.h"
#include "import/verify/pointer.h"

enum {
    NODE_LIMIT = 512,
    ARC_LIMIT = 16384,
    WAYPOINT_LIMIT = 32,

    START = 0, /* the recorded call */
    GOAL = 1,
    UNKNOWN = 2, /* whatever lies beyond what we can follow; it may lead to the goal */
};

/* From the surest to the least sure. */
typedef enum {
    BY_NAME,
    BY_POINTER,         /* in the goal's module */
    BY_FOREIGN_POINTER, /* a callback from another */
    BY_UNKNOWN,
} ArcKind;

/* A function, before or after the one call that a rule allows. */
typedef struct {
    Routine *routine;
    bool past_call;
    bool on_route, reaches_goal;
} Node;

typedef struct {
    uint32_t from, to;
    uint64_t exit;
    ArcKind kind;
} Arc;

typedef struct {
    CodeGraph *graph;
    Routine *goal;
    RouteRule rule;
    VEC(Node) nodes;
    VEC(Arc) arcs;
    Map numbers; /* of nodes, by routine and past_call */
    Arrivals arrivals;
    ArcKind usable; /* and the kinds before it */
} Search;

static uint32_t node_for(Search *search, Routine *routine, bool past_call)
{
    bool may_end = past_call || search->rule == ROUTE_BY_JUMPS;
    if (may_end && routine_includes(search->graph, routine, search->goal))
        return GOAL;
    uint32_t fresh = (uint32_t)search->nodes.count;
    uint32_t number = map_get_or_put(&search->numbers, map_pair(routine->number, past_call), fresh);
    if (number == fresh)
        vec_push(&search->nodes, (Node){.routine = routine, .past_call = past_call});
    return number;
}

static void add_arcs(Search *search, Arc arc, Routine *destination, bool past_call)
{
    follow_links(search->graph, destination, search->goal, &search->arrivals);

    VEC_EACH (routine, &search->arrivals.routines) {
        arc.to = node_for(search, *routine, past_call);
        vec_push(&search->arcs, arc);
    }
    /* A jump by pointer before the call leads to a caller that we cannot name. */
    bool may_end = past_call || search->rule == ROUTE_BY_JUMPS;
    const Routine *from = search->nodes.items[arc.from].routine;
    ArcKind kind = from && from->module != search->goal->module ? BY_FOREIGN_POINTER : BY_POINTER;
    if (search->arrivals.pointer && may_end)
        vec_push(&search->arcs, (Arc){arc.from, GOAL, arc.exit, kind});
    if (search->arrivals.lost || (search->arrivals.pointer && search->rule != ROUTE_BY_JUMPS))
        vec_push(&search->arcs, (Arc){arc.from, UNKNOWN, arc.exit, BY_UNKNOWN});
}

typedef enum {
    CALLS_RULED_OUT,
    CALLS_UNLIKELY, /* they lead to UNKNOWN */
    CALLS_FOLLOWED,
} Calls;

static Calls weigh_calls(const Search *search, const Node *node, const Routines *parts)
{
    if (search->rule != ROUTE_PAST_FRAME)
        return search->rule == ROUTE_BY_ONE_CALL && !node->past_call ? CALLS_FOLLOWED
                                                                     : CALLS_RULED_OUT;
    bool sets_frame = false, reuses_register = false;
    VEC_EACH (part, parts) {
        sets_frame |= (*part)->frame_set_at != 0;
        reuses_register |= (*part)->saves_frame_pointer;
    }
    if (sets_frame == node->past_call)
        return CALLS_RULED_OUT;
    /* A chain seldom survives a function that keeps its own data in the register. */
    return !sets_frame && reuses_register ? CALLS_UNLIKELY : CALLS_FOLLOWED;
}

static void expand(Search *search, uint32_t number)
{
    Node node = search->nodes.items[number];
    if (node.routine->kind != ROUTINE_CODE)
        return;
    CodeGraph *graph = search->graph;
    const Routines *parts = routine_parts(graph, node.routine);
    Calls calls = weigh_calls(search, &node, parts);
    VEC_EACH (part, parts) {
        if ((*part)->has_data)
            vec_push(&search->arcs, (Arc){number, UNKNOWN, (*part)->start + 1, BY_UNKNOWN});
        VEC_EACH (site, &(*part)->sites) {
            bool is_call = site->instruction.flow == FLOW_CALL;
            if (is_call && calls == CALLS_RULED_OUT)
                continue;
            bool is_too_far = number > NODE_LIMIT || search->arcs.count > ARC_LIMIT;
            Routine *next = is_too_far || (is_call && calls == CALLS_UNLIKELY)
                                ? &graph->lost
                                : call_site_destination(graph, *part, site);
            if (next && (is_call || !routine_includes(graph, node.routine, next)))
                add_arcs(search, (Arc){.from = number, .exit = site->next}, next,
                         node.past_call || is_call);
        }
    }
}

static bool is_usable(const Search *search, const Arc *arc)
{
    return arc->kind <= search->usable;
}

/* Marks the nodes that lead to the goal without passing one that is on the route already. */
static void mark_useful(Search *search)
{
    Node *nodes = search->nodes.items;
    VEC_EACH (node, &search->nodes)
        node->reaches_goal = node == &nodes[GOAL];
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t at = search->arcs.count; at-- > 0;) {
            const Arc *arc = &search->arcs.items[at];
            Node *from = &nodes[arc->from];
            if (!from->reaches_goal && !from->on_route && nodes[arc->to].reaches_goal &&
                is_usable(search, arc))
                grew = from->reaches_goal = true;
        }
    }
}

static void add_gap(Route *route)
{
    if (!route->waypoints.count || vec_last(&route->waypoints).exit_count)
        vec_push(&route->waypoints, (Waypoint){0});
}

static void add_waypoint(const Search *search, uint32_t number, uint32_t only_to, Route *route)
{
    if (number == UNKNOWN) {
        add_gap(route);
        return;
    }
    Waypoint waypoint = {.module = search->nodes.items[number].routine->module,
                         .first_exit = (uint32_t)route->exits.count};
    VEC_EACH (arc, &search->arcs) {
        bool leads_on = only_to ? arc->to == only_to : search->nodes.items[arc->to].reaches_goal;
        bool is_repeat = waypoint.exit_count && vec_last(&route->exits) == arc->exit;
        if (arc->from == number && leads_on && is_usable(search, arc) && !is_repeat) {
            vec_push(&route->exits, arc->exit);
            waypoint.exit_count++;
        }
    }
    vec_push(&route->waypoints, waypoint);
}

/* How many distinct useful nodes follow one, counting up to 2; `next` is one of them. */
static unsigned successors(const Search *search, uint32_t number, uint32_t *next)
{
    unsigned count = 0;
    VEC_EACH (arc, &search->arcs) {
        if (arc->from != number || !search->nodes.items[arc->to].reaches_goal ||
            !is_usable(search, arc))
            continue;
        if (count && arc->to != *next)
            return 2;
        count = 1;
        *next = arc->to;
    }
    return count;
}

/* The one node that every way passes just before this one, or START. */
static uint32_t sole_predecessor(const Search *search, uint32_t number)
{
    uint32_t found = START;
    VEC_EACH (arc, &search->arcs) {
        if (arc->to != number || arc->from == number || !is_usable(search, arc))
            continue;
        if (search->nodes.items[arc->from].on_route || (found && found != arc->from))
            return START;
        found = arc->from;
    }
    return found;
}

/* After the ways part: the unknown stretch, then the functions on which they agree again. */
static void add_common_end(Search *search, Route *route)
{
    uint32_t chain[WAYPOINT_LIMIT] = {GOAL};
    size_t count = 1;
    while (count < WAYPOINT_LIMIT && (chain[count] = sole_predecessor(search, chain[count - 1])))
        search->nodes.items[chain[count++]].on_route = true;
    add_gap(route);
    for (; count > 1; count--)
        add_waypoint(search, chain[count - 1], chain[count - 2], route);
}

static RouteOutcome trace_route(Search *search, ArcKind usable, Route *route)
{
    search->usable = usable;
    route->waypoints.count = route->exits.count = 0;
    VEC_EACH (node, &search->nodes)
        node->on_route = false;
    for (uint32_t at = START, next = START; at != GOAL; at = next) {
        search->nodes.items[at].on_route = true;
        mark_useful(search);
        unsigned ways = successors(search, at, &next);
        if (!ways)
            return ROUTE_NONE;
        if (at != START)
            add_waypoint(search, at, 0, route);
        if (ways > 1 || route->waypoints.count == WAYPOINT_LIMIT) {
            add_common_end(search, route);
            return ROUTE_MANY;
        }
    }
    return ROUTE_ONE;
}

static bool starts_at_goal(const Search *search)
{
    VEC_EACH (arc, &search->arcs)
        if (arc->to == GOAL && arc->kind == BY_NAME)
            return true;
    return false;
}

/* No pointer leads to the goal itself, so the route ends with a function that jumps to it.
 * False if there is none. */
static bool add_entrance(const Search *search, Route *route)
{
    const Routines *entrances = routine_entrances(search->graph, search->goal);
    if (!entrances->count)
        return false;
    Routine *entrance = entrances->items[0];
    if (entrances->count > 1 || routine_pointed_to(search->graph, entrance) == POINTED_NEVER)
        add_gap(route);
    if (entrances->count > 1)
        return true;
    Waypoint waypoint = {.module = entrance->module, .first_exit = (uint32_t)route->exits.count};
    VEC_EACH (site, &entrance->sites)
        if (call_site_jumps_to(search->graph, entrance, site, search->goal))
            vec_push(&route->exits, site->next);
    waypoint.exit_count = (uint32_t)route->exits.count - waypoint.first_exit;
    vec_push(&route->waypoints, waypoint);
    return true;
}

static RouteOutcome explore(Search *search, Route *route)
{
    for (uint32_t number = UNKNOWN + 1; number < search->nodes.count; number++)
        expand(search, number);
    Pointed pointed = routine_pointed_to(search->graph, search->goal);
    RouteOutcome by_name = trace_route(search, BY_NAME, route);
    /* Beside a way by name, a pointer counts only if the program surely takes the goal's address.
     */
    if (by_name != ROUTE_NONE)
        return pointed == POINTED_SURELY && !search->goal->is_variant
                   ? trace_route(search, BY_POINTER, route)
                   : by_name;
    bool by_pointer = trace_route(search, BY_POINTER, route) != ROUTE_NONE ||
                      trace_route(search, BY_FOREIGN_POINTER, route) != ROUTE_NONE;
    if (by_pointer && (pointed != POINTED_NEVER || add_entrance(search, route)))
        return ROUTE_POINTER;
    vec_push(&search->arcs, (Arc){UNKNOWN, GOAL, 0, BY_UNKNOWN});
    VEC_EACH (arc, &search->arcs)
        if (arc->to == GOAL && arc->from != UNKNOWN)
            arc->to = START; /* shown above to lead nowhere */
    return trace_route(search, BY_UNKNOWN, route) == ROUTE_NONE ? ROUTE_NONE : ROUTE_LOST;
}

Route route_find(CodeGraph *graph, Routine *destination, Routine *goal, RouteRule rule)
{
    Route route = {.outcome = ROUTE_ONE};
    if (destination == goal && rule == ROUTE_BY_JUMPS)
        return route;
    Search search = {.graph = graph, .goal = goal, .rule = rule};
    vec_resize(&search.nodes, UNKNOWN + 1);
    add_arcs(&search, (Arc){.from = START}, destination, false);
    if (!starts_at_goal(&search))
        route.outcome = explore(&search, &route);
    vec_free(&search.nodes);
    vec_free(&search.arcs);
    vec_free(&search.arrivals.routines);
    map_free(&search.numbers);
    return route;
}

void route_free(Route *route)
{
    vec_free(&route->waypoints);
    vec_free(&route->exits);
}
