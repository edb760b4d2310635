#include "import/callgraph/call_address.h"

#include "base/memory.h"

enum {
    VOTERS = 64 /* distinct locations of a recording */
};

typedef struct {
    uint32_t after, within;
} Votes;

static Id recording_of(const Profile *profile, const StackTotal *total)
{
    return profile->processes.items[profile->threads.items[total->thread].process].recording;
}

/* The call that starts at the location or holds it, or NULL. */
static const CallSite *call_at(CodeGraph *graph, const Location *location)
{
    Routine *routine = location->kind == LOCATION_RETURN
                           ? routine_at(graph, location->module, location->address)
                           : NULL;
    return routine ? routine_call_holding(routine, location->address) : NULL;
}

static void vote(CodeGraph *graph, const Location *location, Votes *votes)
{
    Routine *routine = routine_at(graph, location->module, location_inside(location));
    if (location->kind != LOCATION_RETURN || !routine)
        return;
    /* Where calls follow each other, the address of one is also the return address of another. */
    bool is_after = routine_call_before(routine, location->address);
    bool is_within = call_at(graph, location);
    votes->after += is_after && !is_within;
    votes->within += is_within && !is_after;
}

/* By recording. The caller frees. */
static Votes *count_votes(CodeGraph *graph)
{
    const Profile *profile = graph->profile;
    Votes *votes = NEW_ARRAY(Votes, profile->recordings.count);
    AUTO_FREE bool *has_voted = NEW_ARRAY(bool, profile->locations.count);
    AUTO_FREE bool *is_passed = NEW_ARRAY(bool, profile->stacks.count);
    EACH_ID (total, &profile->totals) {
        Id recording = recording_of(profile, &profile->totals.items[total]);
        Votes *own = &votes[recording];
        if (profile->recordings.items[recording].call_graph != CALL_GRAPH_FRAME_POINTER ||
            own->after + own->within >= VOTERS)
            continue;
        for (Id id = profile->totals.items[total].stack; id && !is_passed[id];
             id = profile->stacks.items[id].parent) {
            Id location = profile->stacks.items[id].location;
            if (!has_voted[location])
                vote(graph, &profile->locations.items[location], own);
            is_passed[id] = has_voted[location] = true;
        }
    }
    return votes;
}

static bool has_call_addresses(Votes votes)
{
    return votes.within > votes.after;
}

bool call_addresses_convert(CodeGraph *graph, ProfileBuilder *builder)
{
    Profile *profile = builder->profile;
    AUTO_FREE Votes *votes = count_votes(graph);
    bool found = false;
    EACH_ID (id, &profile->recordings) {
        if (has_call_addresses(votes[id])) {
            profile->recordings.items[id].call_graph = CALL_GRAPH_DWARF;
            found = true;
        }
    }
    if (!found)
        return false;
    AUTO_FREE bool *is_done = NEW_ARRAY(bool, profile->stacks.count);
    EACH_ID (total, &profile->totals) {
        if (!has_call_addresses(votes[recording_of(profile, &profile->totals.items[total])]))
            continue;
        for (Id id = profile->totals.items[total].stack; id && !is_done[id];
             id = profile->stacks.items[id].parent) {
            is_done[id] = true;
            Location place = profile->locations.items[profile->stacks.items[id].location];
            const CallSite *call = call_at(graph, &place);
            place.address = call ? call->next : 0;
            place.frame = 0;
            if (call)
                profile->stacks.items[id].location = builder_location(builder, place);
        }
    }
    return true;
}
