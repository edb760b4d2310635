#include "verify/route.h"

#include "base/memory.h"
#include "verify/link.h"
#include "verify/pointer.h"

#include <string.h>

enum {
    NODE_LIMIT = 512,
    ARC_LIMIT = 16384,
    WAYPOINT_LIMIT = 32,

    START = 0, /* the recorded call */
    GOAL = 1,
};

/* A function, before or after the one call that a rule allows. */
typedef struct {
    Routine *routine;
    bool past_call;
    bool on_route, reaches_goal;
} Node;

typedef struct {
    uint32_t from, to;
    uint64_t exit;
    bool by_pointer;
} Arc;

typedef struct {
    CodeGraph *graph;
    Routine *goal;
    RouteRule rule;
    VEC(Node) nodes;
    VEC(Arc) arcs;
    Map numbers; /* of nodes, by routine and past_call */
    Arrivals arrivals;
    bool lost, use_pointers;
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
    search->lost |= search->arrivals.lost;
    VEC_EACH (routine, &search->arrivals.routines) {
        arc.to = node_for(search, *routine, past_call);
        vec_push(&search->arcs, arc);
    }
    if (search->arrivals.pointer) {
        /* A jump by pointer before the call leads to a function that we cannot name. */
        bool may_end = past_call || search->rule == ROUTE_BY_JUMPS;
        search->lost |= !may_end;
        if (may_end)
            vec_push(&search->arcs, (Arc){arc.from, GOAL, arc.exit, true});
    }
}

static bool may_call(const Search *search, const Node *node, const Routines *parts)
{
    if (search->rule != ROUTE_PAST_FRAME)
        return search->rule == ROUTE_BY_ONE_CALL && !node->past_call;
    bool sets_frame = false, reuses_register = false;
    VEC_EACH (part, parts) {
        sets_frame |= (*part)->frame_set_at != 0;
        reuses_register |= (*part)->saves_frame_pointer;
    }
    /* The chain would not have survived a function that keeps its own data in the register. */
    return node->past_call ? !sets_frame && !reuses_register : sets_frame;
}

static void expand(Search *search, uint32_t number)
{
    Node node = search->nodes.items[number];
    if (node.routine->kind != ROUTINE_CODE)
        return;
    const Routines *parts = routine_parts(search->graph, node.routine);
    bool calls = may_call(search, &node, parts);
    VEC_EACH (part, parts) {
        search->lost |= (*part)->has_data;
        VEC_EACH (site, &(*part)->sites) {
            bool is_call = site->instruction.flow == FLOW_CALL;
            Routine *next = is_call && !calls ? NULL : site_destination(search->graph, *part, site);
            if (next && (is_call || !routine_includes(search->graph, node.routine, next)))
                add_arcs(search, (Arc){.from = number, .exit = site->next}, next,
                         node.past_call || is_call);
        }
    }
}

static bool is_usable(const Search *search, const Arc *arc)
{
    return !arc->by_pointer || search->use_pointers;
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

static void add_waypoint(const Search *search, uint32_t number, uint32_t only_to, Route *route)
{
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
    vec_push(&route->waypoints, (Waypoint){0});
    for (; count > 1; count--)
        add_waypoint(search, chain[count - 1], chain[count - 2], route);
}

static RouteOutcome trace_route(Search *search, Route *route)
{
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
        if (arc->to == GOAL && !arc->by_pointer)
            return true;
    return false;
}

static bool has_pointer_arc(const Search *search)
{
    VEC_EACH (arc, &search->arcs)
        if (arc->by_pointer)
            return true;
    return false;
}

static RouteOutcome explore(Search *search, Route *route)
{
    for (uint32_t number = GOAL + 1; number < search->nodes.count; number++) {
        if (number == NODE_LIMIT || search->arcs.count > ARC_LIMIT) {
            search->lost = true;
            break;
        }
        expand(search, number);
    }
    RouteOutcome by_name = trace_route(search, route);
    /* A pointer is a further way only to a function whose address the program takes. */
    Pointed needed = by_name == ROUTE_NONE ? POINTED_PERHAPS : POINTED_SURELY;
    search->use_pointers =
        has_pointer_arc(search) && routine_pointed_to(search->graph, search->goal) >= needed;
    if (!search->use_pointers)
        return by_name == ROUTE_NONE && search->lost ? ROUTE_LOST : by_name;
    RouteOutcome by_any = trace_route(search, route);
    return by_name == ROUTE_NONE ? ROUTE_POINTER : by_any;
}

Route route_find(CodeGraph *graph, Routine *destination, Routine *goal, RouteRule rule)
{
    Route route = {.outcome = ROUTE_ONE};
    if (destination == goal && rule == ROUTE_BY_JUMPS)
        return route;
    Search search = {.graph = graph, .goal = goal, .rule = rule};
    vec_resize(&search.nodes, GOAL + 1);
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
