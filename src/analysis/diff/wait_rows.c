#include "analysis/diff/wait_rows.h"

#include "base/map.h"
#include "base/memory.h"
#include "profile/stack_walk.h"
#include "profile/wall.h"

static Id own_frame_at(const Profile *profile, Id location)
{
    for (Id id = profile->locations.items[location].frame; id;
         id = profile->frames.items[id].caller) {
        const Function *function = &profile->functions.items[profile->frames.items[id].function];
        if (function->kind == FUNCTION_NAMED && function->origin == ORIGIN_MINE)
            return id;
    }
    return 0;
}

/* The innermost of the user's, in the repaired stack: a wait is often a tail call. */
static Id own_frame(const Profile *profile, Id stack)
{
    Id frame = 0;
    for (; stack && !frame; stack = repaired_parent(profile, stack)) {
        const Edge *edge = &profile->edges.items[profile->stacks.items[stack].edge];
        frame = own_frame_at(profile, profile->stacks.items[stack].location);
        for (uint32_t left = edge->inferred_count; left && !frame; left--)
            frame = own_frame_at(profile,
                                 profile->inferred.items[edge->first_inferred + left - 1].location);
    }
    return frame;
}

/* Adds a location. It has the module and the line of the user's frame, for the rows of those. */
static void add_marker(Profile *profile, WaitCause cause, Id own)
{
    Frame frame = profile->frames.items[own];
    Function marker = profile->functions.items[frame.function];
    AUTO_FREE char *text =
        string_format("[%s%s%s]", wait_cause_name(cause), own ? " in " : "", marker.key);
    marker.raw = marker.name = marker.key = profile_text(profile, text);
    marker.debug_name = "";
    marker.kind = FUNCTION_MARKER;
    frame.function = table_add(&profile->functions, marker);
    frame.caller = 0;
    Id id = table_add(&profile->frames, frame);
    vec_push(&profile->locations, (Location){.frame = id, .kind = LOCATION_MISSING_CALLER});
}

void wait_rows_add(Profile *profile)
{
    SCOPED(map_free) Map markers = {0}, stacks = {0};
    VEC_EACH (total, &profile->totals) {
        if (!total->cause)
            continue;
        /* Where a thread loses its CPU is chance. */
        Id own = total->cause == WAIT_PREEMPTED ? 0 : own_frame(profile, total->stack);
        Id fresh = (Id)profile->locations.count;
        Stack stack = {total->stack, map_get_or_put(&markers, map_pair(total->cause, own), fresh),
                       0};
        if (stack.location == fresh)
            add_marker(profile, total->cause, own);
        fresh = (Id)profile->stacks.count;
        total->stack = map_get_or_put(&stacks, map_pair(stack.parent, stack.location), fresh);
        if (total->stack == fresh)
            vec_push(&profile->stacks, stack);
    }
}
