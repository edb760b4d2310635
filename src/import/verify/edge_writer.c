#include "import/verify/edge_writer.h"

#include "import/verify/icf.h"

enum {
    EXIT_LIMIT = 64
}; /* places of one function that are compared */

EdgeWriter edge_writer_open(ProfileBuilder *builder)
{
    Profile *profile = builder->profile;
    profile->edges.count = profile->inferred.count = 1;
    EACH_ID (id, &profile->stacks)
        profile->stacks.items[id].edge = 0;
    return (EdgeWriter){.builder = builder};
}

Id edge_writer_add(EdgeWriter *writer, Edge edge)
{
    Profile *profile = writer->builder->profile;
    AUTO_BUFFER Buffer target = {0};
    if (edge.target)
        icf_add_name(&target, edge.target);
    edge.target = profile_text(profile, buffer_text(&target));
    edge.aliases = edge.aliases ? arena_string(&profile->storage, edge.aliases) : "";
    return table_add(&profile->edges, edge);
}

static Id infer(EdgeWriter *writer, Id location)
{
    Profile *profile = writer->builder->profile;
    Id row = table_add(&profile->inferred, (Inferred){location});
    Edge *edge = &vec_last(&profile->edges);
    if (edge->inferred_count++ == 0)
        edge->first_inferred = row;
    return row;
}

void edge_writer_infer_marker(EdgeWriter *writer, LocationKind kind)
{
    infer(writer, builder_marker(writer->builder, kind, 0));
}

static void infer_waypoint(EdgeWriter *writer, const Waypoint *waypoint, const Route *route)
{
    const uint64_t *exits = &route->exits.items[waypoint->first_exit];
    OpenChoice choice = {.first = (uint32_t)writer->candidates.count,
                         .count = MIN(waypoint->exit_count, EXIT_LIMIT),
                         .precedes_gap =
                             waypoint < &vec_last(&route->waypoints) && !waypoint[1].exit_count};
    for (uint32_t at = 0; at < choice.count; at++) {
        /* Of very many, an even spread tells what they share. */
        uint64_t exit = exits[(uint64_t)at * waypoint->exit_count / choice.count];
        Location location = {.address = exit, .module = waypoint->module, .kind = LOCATION_RETURN};
        Id id = builder_location(writer->builder, location);
        vec_push(&writer->candidates, id);
    }
    choice.row = infer(writer, writer->candidates.items[choice.first]);
    if (choice.count > 1)
        vec_push(&writer->choices, choice);
}

void edge_writer_infer_route(EdgeWriter *writer, const Route *route)
{
    VEC_EACH (waypoint, &route->waypoints) {
        if (waypoint->exit_count)
            infer_waypoint(writer, waypoint, route);
        else
            edge_writer_infer_marker(writer, LOCATION_MISSING_CALLER);
    }
}

void edge_writer_infer_as(EdgeWriter *writer, Id edge)
{
    const Profile *profile = writer->builder->profile;
    Edge model = profile->edges.items[edge];
    for (Id row = model.first_inferred; row < model.first_inferred + model.inferred_count; row++) {
        Id copy = infer(writer, profile->inferred.items[row].location);
        vec_push(&writer->copies, map_pair(copy, row));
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
static Id shared_location(EdgeWriter *writer, const OpenChoice *choice)
{
    const Id *candidates = &writer->candidates.items[choice->first];
    Profile *profile = writer->builder->profile;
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
        Id marker = builder_marker(writer->builder, LOCATION_MISSING_CALLER, 0);
        vec_push(&shared, profile->frames.items[profile->locations.items[marker].frame]);
    }
    Location location = profile->locations.items[candidates[0]];
    location.frame = 0;
    VEC_EACH (frame, &shared) {
        frame->caller = location.frame;
        location.frame = builder_frame(writer->builder, *frame);
    }
    return builder_location(writer->builder, location);
}

Error *edge_writer_settle(EdgeWriter *writer, LocationNamer namer)
{
    TRY(namer.name_new_locations(namer.context));
    Inferred *rows = writer->builder->profile->inferred.items;
    VEC_EACH (choice, &writer->choices)
        rows[choice->row].location = shared_location(writer, choice);
    VEC_EACH (copy, &writer->copies)
        rows[*copy >> 32] = rows[(uint32_t)*copy];
    writer->candidates.count = writer->choices.count = writer->copies.count = 0;
    return NULL;
}

void edge_writer_free(EdgeWriter *writer)
{
    vec_free(&writer->candidates);
    vec_free(&writer->choices);
    vec_free(&writer->copies);
}
