#include "import/verify/stack_facts.h"

#include "base/memory.h"
#include "import/verify/judge.h"
#include "import/verify/skid.h"

static void gather_bits(StackFacts *facts, Id first_new, U32Vec *changed)
{
    const Profile *profile = facts->profile;
    vec_resize(&facts->bits, profile->stacks.count);
    uint8_t *bits = facts->bits.items;
    AUTO_FREE bool *skids = NEW_ARRAY(bool, profile->events.count);
    EACH_ID (id, &profile->events)
        skids[id] = event_may_skid(&profile->events.items[id]);
    for (; facts->next_total < profile->totals.count; facts->next_total++) {
        const StackTotal *total = &profile->totals.items[facts->next_total];
        Id process = profile->threads.items[total->thread].process;
        const Recording *recording =
            &profile->recordings.items[profile->processes.items[process].recording];
        CallGraph mode = recording->call_graph;
        uint8_t method = mode == CALL_GRAPH_DWARF           ? BY_DWARF
                         : mode == CALL_GRAPH_FRAME_POINTER ? BY_FRAME_POINTERS
                                                            : 0;
        if (method == BY_FRAME_POINTERS && recording->link_register)
            method |= BY_LINK_REGISTER;
        if (method == BY_DWARF && !recording->stack_dump_size)
            method |= BY_ANOTHER_TOOL;
        const Id ends[] = {total->stack, total->waker_stack};
        for (size_t at = 0; at < COUNT_OF(ends); at++)
            for (Id id = ends[at]; id && method & ~bits[id]; id = profile->stacks.items[id].parent)
                bits[id] |= method;
        bool may_skid = method && skids[total->event];
        if (!may_skid || !total->stack || bits[total->stack] & MAY_SKID)
            continue;
        bits[total->stack] |= MAY_SKID;
        if (total->stack < first_new)
            vec_push(changed, total->stack);
    }
}

uint32_t stack_facts_class(StackFacts *facts, Id location)
{
    if (!facts->classes.items[location]) {
        StackPlace place = stack_place(facts->graph, location);
        bool unwinds = place_unwinds(facts->graph, &place);
        uint32_t key[] = {profile_physical_function(facts->profile, location),
                          place.routine ? place.routine->number : 0,
                          place.location.module,
                          place.location.kind,
                          place.frame,
                          place.is_outermost,
                          unwinds};
        uint32_t number = interner_add(&facts->class_keys, key, sizeof key, NULL);
        facts->classes.items[location] = number;
        vec_resize(&facts->callees, facts->class_keys.keys.count + 1);
        facts->callees.items[number] =
            (Callee){place.routine, place.frame == FRAME_ABSENT, unwinds};
    }
    return facts->classes.items[location];
}

Routine *stack_facts_routine(StackFacts *facts, Id location)
{
    uint32_t number = stack_facts_class(facts, location);
    return facts->callees.items[number].routine;
}

bool stack_facts_by_frame_pointers(const StackFacts *facts, Id stack)
{
    unsigned bits = facts->bits.items[stack];
    const Stack *row = &facts->profile->stacks.items[stack];
    if (bits & BY_LINK_REGISTER && row->parent &&
        facts->profile->locations.items[row->location].kind == LOCATION_INSTRUCTION) {
        StackPlace place = stack_place(facts->graph, row->location);
        if (place.routine && frame_returns_by_register(place.routine, place.location.address))
            return false;
    }
    return (bits & (BY_FRAME_POINTERS | BY_DWARF)) == BY_FRAME_POINTERS;
}

static void gather_witnesses(StackFacts *facts, Id first_new)
{
    const Profile *profile = facts->profile;
    /* By the caller's location. Most have only one callee. */
    AUTO_FREE uint32_t *last_class = NEW_ARRAY(uint32_t, profile->locations.count);
    for (Id id = first_new; id < profile->stacks.count; id++) {
        Stack stack = profile->stacks.items[id];
        Id caller = profile->stacks.items[stack.parent].location;
        uint32_t number = stack_facts_class(facts, stack.location);
        Callee callee = facts->callees.items[number];
        for (Id above = id; callee.unwinds && above && !(facts->bits.items[above] & UNWOUND);
             above = profile->stacks.items[above].parent)
            facts->bits.items[above] |= UNWOUND;
        if (last_class[caller] == number)
            continue;
        last_class[caller] = number;
        bool has_skipped = callee.is_frameless && stack_facts_by_frame_pointers(facts, id);
        if (callee.routine)
            witnesses_note(&facts->witnesses, facts->graph, caller, callee.routine, has_skipped);
    }
}

void stack_facts_update(StackFacts *facts, Id first_new, U32Vec *changed)
{
    gather_bits(facts, first_new, changed);
    vec_resize(&facts->classes, facts->profile->locations.count);
    gather_witnesses(facts, first_new);
}

void stack_facts_free(StackFacts *facts)
{
    vec_free(&facts->bits);
    vec_free(&facts->classes);
    interner_free(&facts->class_keys);
    vec_free(&facts->callees);
    witnesses_free(&facts->witnesses);
}
