#include "import/callgraph/route.h"

#include "base/memory.h"
#include "import/callgraph/link.h"
#include "import/callgraph/parts.h"
#include "import/callgraph/pointer.h"

enum {
    NODE_LIMIT = 512,
    ARC_LIMIT = 16384,
    LEAP_LIMIT = 64,
    WAYPOINT_LIMIT = 32,

    START = 0, /* the recorded call */
    GOAL = 1,
    UNKNOWN = 2, /* whatever lies beyond what we can follow; it may lead to the goal */
};

/* From the surest to the least sure. */
typedef enum {
    BY_NAME,
    BY_POINTER, /* a rival to a way by name */
    BY_UNLIKELY_POINTER,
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
    bool is_seen; /* it is there because of other samples */
} Arc;

/* A call or jump through a pointer. */
typedef struct {
    Arc arc;
    bool past_call;
} Leap;

typedef struct {
    CodeGraph *graph;
    const RouteStart *start;
    Routine *goal;
    RouteRule rule;
    VEC(Node) nodes;
    VEC(Arc) arcs;
    VEC(Leap) leaps;
    uint32_t expanded, named; /* counts of nodes; `named` are reached without a pointer */
    bool has_dead_end, is_cut_short;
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

/* Every function may call one that aborts or unwinds, and that may lead anywhere. */
static bool is_dead_end(Search *search, Routine *routine)
{
    bool is_dead = !routine->is_seen && routine_never_returns(search->graph, routine);
    search->has_dead_end |= is_dead;
    return is_dead;
}

static void add_arcs(Search *search, Arc arc, Routine *destination, bool past_call)
{
    follow_links(search->graph, destination, search->goal, &search->arrivals);
    VEC_EACH (routine, &search->arrivals.routines) {
        if (past_call && is_dead_end(search, *routine))
            continue;
        arc.to = node_for(search, *routine, past_call);
        vec_push(&search->arcs, arc);
    }
    if (search->arrivals.pointer)
        vec_push(&search->leaps, (Leap){arc, past_call});
    if (search->arrivals.lost || (search->arrivals.pointer && search->rule != ROUTE_BY_JUMPS))
        vec_push(&search->arcs, (Arc){arc.from, UNKNOWN, arc.exit, BY_UNKNOWN, false});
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
    if (!node.routine || node.routine->kind != ROUTINE_CODE)
        return;
    CodeGraph *graph = search->graph;
    const Routines *parts = routine_parts(graph, node.routine);
    Calls calls = weigh_calls(search, &node, parts);
    VEC_EACH (part, parts) {
        if ((*part)->has_data)
            vec_push(&search->arcs, (Arc){number, UNKNOWN, (*part)->start + 1, BY_UNKNOWN, false});
        VEC_EACH (site, &(*part)->sites) {
            bool is_call = site->instruction.flow == FLOW_CALL;
            if (is_call && calls == CALLS_RULED_OUT)
                continue;
            bool is_too_far = number > NODE_LIMIT || search->arcs.count > ARC_LIMIT;
            search->is_cut_short |= is_too_far;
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
    if (!search->nodes.items[number].routine) {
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
    route->rests_on_samples = false;
    VEC_EACH (node, &search->nodes)
        node->on_route = false;
    for (uint32_t at = START, next = START; at != GOAL; at = next) {
        search->nodes.items[at].on_route = true;
        mark_useful(search);
        unsigned ways = successors(search, at, &next);
        if (!ways)
            return ROUTE_NONE;
        VEC_EACH (arc, &search->arcs)
            route->rests_on_samples |= arc->from == at && arc->is_seen && is_usable(search, arc) &&
                                       search->nodes.items[arc->to].reaches_goal;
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

static void expand_new_nodes(Search *search)
{
    for (; search->expanded < search->nodes.count; search->expanded++)
        expand(search, search->expanded);
}

static bool is_reached_by_name(const Search *search, const Routine *routine, bool past_call)
{
    uint32_t number = map_get(&search->numbers, map_pair(routine->number, past_call));
    return number && number < search->named;
}

/* Adds the ways by which a pointer leads to a function that is known to have run. */
static void leap_to(Search *search, Leap leap, Routine *function)
{
    CodeGraph *graph = search->graph;
    const Routine *from = search->nodes.items[leap.arc.from].routine;
    Id module = from ? from->module : search->start->module;
    const Seen *seen = &search->start->seen;
    Targets targets =
        pointer_targets(graph, module, leap.past_call ? &seen->further : &seen->next, function);
    bool is_goal = function == search->goal && (leap.past_call || search->rule == ROUTE_BY_JUMPS);
    VEC_EACH (target, &targets.routines) {
        Arc arc = leap.arc;
        arc.is_seen = !is_goal || (targets.is_seen && *target != function);
        bool is_rival = (*target)->module == module && (*target == function || !leap.past_call) &&
                        routine_pointed_to(graph, *target, module) == POINTED_SURELY &&
                        !(*target)->resolvers.count;
        arc.kind = arc.is_seen || is_rival ? BY_POINTER : BY_UNLIKELY_POINTER;
        if ((*target)->kind == ROUTINE_CODE) {
            arc.to = node_for(search, *target, leap.past_call);
            vec_push(&search->arcs, arc);
        } else {
            add_arcs(search, arc, *target, leap.past_call);
        }
    }
    if (targets.is_open) {
        /* A node without a routine is a gap. */
        Arc arc = {leap.arc.from, (uint32_t)search->nodes.count, leap.arc.exit,
                   is_goal ? BY_UNLIKELY_POINTER : BY_POINTER, false};
        vec_push(&search->nodes, (Node){0});
        vec_push(&search->arcs, arc);
        arc = (Arc){.from = arc.to, .to = node_for(search, function, leap.past_call)};
        vec_push(&search->arcs, arc);
    }
    vec_free(&targets.routines);
}

/* With a skipped caller, a pointer may also lead to what calls the goal. Other samples name some.
 */
static void follow_leap(Search *search, Leap leap)
{
    if (leap.past_call || search->rule == ROUTE_BY_JUMPS)
        leap_to(search, leap, search->goal);
    if (search->rule != ROUTE_PAST_FRAME)
        return;
    const Seen *seen = &search->start->seen;
    VEC_EACH (function, leap.past_call ? &seen->further : &seen->next)
        if ((*function != search->goal || !leap.past_call) &&
            !is_reached_by_name(search, *function, leap.past_call))
            leap_to(search, leap, *function);
}

static void follow_leaps(Search *search)
{
    search->named = (uint32_t)search->nodes.count;
    for (size_t at = 0; at < search->leaps.count; at++) {
        search->is_cut_short |= at == LEAP_LIMIT;
        if (at == LEAP_LIMIT)
            break;
        follow_leap(search, search->leaps.items[at]);
        expand_new_nodes(search);
    }
}

/* Whether other samples show a skipped caller that may lead to the goal. */
static bool has_seen_caller(Search *search)
{
    search->usable = BY_POINTER;
    mark_useful(search);
    VEC_EACH (arc, &search->arcs) {
        const Node *from = &search->nodes.items[arc->from], *to = &search->nodes.items[arc->to];
        if (from->routine && !from->past_call && to->reaches_goal && is_usable(search, arc) &&
            (to->past_call || arc->to == GOAL) &&
            routines_hold(&search->start->seen.next, from->routine))
            return true;
    }
    return false;
}

/* A jump through a pointer may lead to any caller, and so rivals every way past the frame, unless
 * other samples vouch for one. Returns whether they had to. */
static bool weigh_unknown_callers(Search *search)
{
    size_t early = 0;
    VEC_EACH (leap, &search->leaps)
        early += !leap->past_call && leap->arc.from < search->named;
    if (search->rule != ROUTE_PAST_FRAME || !early)
        return false;
    if (!search->is_cut_short && has_seen_caller(search))
        return true;
    uint32_t gap = (uint32_t)search->nodes.count;
    vec_push(&search->nodes, (Node){0});
    vec_push(&search->arcs, (Arc){.from = gap, .to = GOAL});
    VEC_EACH (leap, &search->leaps)
        if (!leap->past_call)
            vec_push(&search->arcs, (Arc){leap->arc.from, gap, leap->arc.exit, BY_POINTER, false});
    return false;
}

static RouteOutcome explore(Search *search, Route *route)
{
    expand_new_nodes(search);
    follow_leaps(search);
    bool is_vouched = weigh_unknown_callers(search);
    bool by_name = trace_route(search, BY_NAME, route) != ROUTE_NONE;
    RouteOutcome outcome = trace_route(search, by_name ? BY_POINTER : BY_UNLIKELY_POINTER, route);
    route->rests_on_samples |= is_vouched;
    if (outcome != ROUTE_NONE)
        return by_name ? outcome : ROUTE_POINTER;
    vec_push(&search->arcs, (Arc){UNKNOWN, GOAL, 0, BY_UNKNOWN, false});
    if (search->has_dead_end && trace_route(search, BY_UNKNOWN, route) == ROUTE_NONE)
        vec_push(&search->arcs, (Arc){START, UNKNOWN, 0, BY_UNKNOWN, false});
    return trace_route(search, BY_UNKNOWN, route) == ROUTE_NONE ? ROUTE_NONE : ROUTE_LOST;
}

Route route_find(CodeGraph *graph, const RouteStart *start, Routine *goal, RouteRule rule)
{
    Route route = {.outcome = ROUTE_ONE};
    if (start->destination == goal && rule == ROUTE_BY_JUMPS)
        return route;
    Search search = {
        .graph = graph, .start = start, .goal = goal, .rule = rule, .expanded = UNKNOWN + 1};
    vec_resize(&search.nodes, UNKNOWN + 1);
    add_arcs(&search, (Arc){.from = START}, start->destination, false);
    if (!starts_at_goal(&search))
        route.outcome = explore(&search, &route);
    vec_free(&search.nodes);
    vec_free(&search.arcs);
    vec_free(&search.leaps);
    vec_free(&search.arrivals.routines);
    map_free(&search.numbers);
    return route;
}

bool route_has_gap(const Route *route)
{
    VEC_EACH (waypoint, &route->waypoints)
        if (!waypoint->exit_count)
            return true;
    return false;
}

void route_free(Route *route)
{
    vec_free(&route->waypoints);
    vec_free(&route->exits);
}
