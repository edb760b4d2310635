#include "verify/ledger.h"

#include "verify/folded.h"

enum {
    EXIT_LIMIT = 64
}; /* places of one function that are compared */

Ledger ledger_open(ProfileBuilder *builder)
{
    Profile *profile = builder->profile;
    profile->edges.count = profile->inferred.count = 1;
    EACH_ID (id, &profile->stacks)
        profile->stacks.items[id].edge = 0;
    return (Ledger){.builder = builder};
}

Id ledger_add(Ledger *ledger, Edge edge)
{
    Profile *profile = ledger->builder->profile;
    AUTO_BUFFER Buffer target = {0};
    if (edge.target)
        add_symbol_name(&target, edge.target);
    edge.target = profile_text(profile, buffer_text(&target));
    edge.aliases = edge.aliases ? arena_string(&profile->storage, edge.aliases) : "";
    return table_add(&profile->edges, edge);
}

static Id infer(Ledger *ledger, Id location)
{
    Profile *profile = ledger->builder->profile;
    Id row = table_add(&profile->inferred, (Inferred){location});
    Edge *edge = &vec_last(&profile->edges);
    if (edge->inferred_count++ == 0)
        edge->first_inferred = row;
    return row;
}

void ledger_infer_marker(Ledger *ledger, LocationKind kind)
{
    infer(ledger, builder_marker(ledger->builder, kind, 0));
}

static void infer_waypoint(Ledger *ledger, const Waypoint *waypoint, const Route *route)
{
    const uint64_t *exits = &route->exits.items[waypoint->first_exit];
    OpenChoice choice = {.first = (uint32_t)ledger->candidates.count,
                         .count = MIN(waypoint->exit_count, EXIT_LIMIT),
                         .precedes_gap =
                             waypoint < &vec_last(&route->waypoints) && !waypoint[1].exit_count};
    for (uint32_t at = 0; at < choice.count; at++) {
        /* Of very many, an even spread tells what they share. */
        uint64_t exit = exits[(uint64_t)at * waypoint->exit_count / choice.count];
        Location location = {.address = exit, .module = waypoint->module, .kind = LOCATION_RETURN};
        Id id = builder_location(ledger->builder, location);
        vec_push(&ledger->candidates, id);
    }
    choice.row = infer(ledger, ledger->candidates.items[choice.first]);
    if (choice.count > 1)
        vec_push(&ledger->choices, choice);
}

void ledger_infer_route(Ledger *ledger, const Route *route)
{
    VEC_EACH (waypoint, &route->waypoints) {
        if (waypoint->exit_count)
            infer_waypoint(ledger, waypoint, route);
        else
            ledger_infer_marker(ledger, LOCATION_MISSING_CALLER);
    }
}

void ledger_infer_as(Ledger *ledger, Id edge)
{
    const Profile *profile = ledger->builder->profile;
    Edge model = profile->edges.items[edge];
    for (Id row = model.first_inferred; row < model.first_inferred + model.inferred_count; row++) {
        Id copy = infer(ledger, profile->inferred.items[row].location);
        vec_push(&ledger->copies, map_pair(copy, row));
    }
}

typedef VEC(Frame) Chain; /* outermost first */

static void read_chain(const Profile *profile, Id location, Chain *chain)
{
    size_t depth = 0;
    Id innermost = profile->locations.items[location].frame;
    for (Id frame = innermost; frame; frame = profile->frames.items[frame].caller)
        depth++;
    vec_resize(chain, depth);
    for (Id frame = innermost; frame; frame = profile->frames.items[frame].caller)
        chain->items[--depth] = profile->frames.items[frame];
}

/* Cuts `shared` to the functions that `other` starts with too, and forgets lines that differ. */
static void keep_shared(Chain *shared, const Chain *other)
{
    size_t depth = 0;
    for (; depth < shared->count && depth < other->count; depth++) {
        Frame *frame = &shared->items[depth];
        if (depth && frame->function != other->items[depth].function)
            break;
        if (frame->file != other->items[depth].file || frame->line != other->items[depth].line)
            frame->line = 0;
    }
    shared->count = depth;
}

/* If the places lie in different inlined functions, an inlined "[missing caller]" stands for
 * those. */
static Id shared_location(Ledger *ledger, const OpenChoice *choice)
{
    const Id *candidates = &ledger->candidates.items[choice->first];
    Profile *profile = ledger->builder->profile;
    AUTO_VEC Chain shared = {0}, other = {0};
    read_chain(profile, candidates[0], &shared);
    if (!shared.count)
        return candidates[0];
    Id innermost = vec_last(&shared).function;
    bool same_innermost = true;
    for (uint32_t at = 1; at < choice->count; at++) {
        read_chain(profile, candidates[at], &other);
        if (other.count) {
            same_innermost &= vec_last(&other).function == innermost;
            keep_shared(&shared, &other);
        }
    }
    if (!choice->precedes_gap && (!same_innermost || vec_last(&shared).function != innermost)) {
        Id marker = builder_marker(ledger->builder, LOCATION_MISSING_CALLER, 0);
        vec_push(&shared, profile->frames.items[profile->locations.items[marker].frame]);
    }
    Location location = profile->locations.items[candidates[0]];
    location.frame = 0;
    VEC_EACH (frame, &shared) {
        frame->caller = location.frame;
        location.frame = builder_frame(ledger->builder, *frame);
    }
    return builder_location(ledger->builder, location);
}

Error *ledger_settle(Ledger *ledger, LocationNamer namer)
{
    TRY(namer.name_new_locations(namer.context));
    Inferred *rows = ledger->builder->profile->inferred.items;
    VEC_EACH (choice, &ledger->choices)
        rows[choice->row].location = shared_location(ledger, choice);
    VEC_EACH (copy, &ledger->copies)
        rows[*copy >> 32] = rows[(uint32_t)*copy];
    ledger->candidates.count = ledger->choices.count = ledger->copies.count = 0;
    return NULL;
}

void ledger_free(Ledger *ledger)
{
    vec_free(&ledger->candidates);
    vec_free(&ledger->choices);
    vec_free(&ledger->copies);
}
