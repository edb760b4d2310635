#include "import/callgraph/argument.h"

#include "import/callgraph/link.h"
#include "import/callgraph/parts.h"
#include "import/callgraph/trace.h"

enum {
    CALLERS_ASKED = 3,

    /* Other answers are the number of a routine. */
    PASSES_NOTHING = INT32_MAX,
    PASSES_OTHERS = INT32_MAX - 1,
};

typedef struct {
    Routine *routine;
    CallSite *site; /* NULL if there is no call */
} Call;

static Call call_of(CodeGraph *graph, Id stack)
{
    const Location *at =
        &graph->profile->locations.items[graph->profile->stacks.items[stack].location];
    Routine *routine =
        at->kind == LOCATION_RETURN ? routine_at(graph, at->module, location_inside(at)) : NULL;
    return (Call){routine, routine ? routine_call_before(routine, at->address) : NULL};
}

/* The function that an address stands for, or NULL. */
static Routine *function_behind(CodeGraph *graph, const Routine *passer, uint64_t address,
                                const Origins *pointer)
{
    Routine *function = routine_at(graph, passer->module, address);
    if (function)
        return function->start == address ? function : NULL;
    LinkTarget target;
    bool is_table = pointer->is_field &&
                    binary_slot_target(passer->binary, address + pointer->field_offset, &target);
    function = is_table ? routine_at(graph, passer->module, target.address) : NULL;
    return function && function->start == target.address ? function : NULL;
}

static uint32_t ask(CodeGraph *graph, Call passer, Call user, const Routine *goal)
{
    if (!passer.site || !user.site)
        return PASSES_OTHERS;
    Origins pointer = trace_site(graph, user.routine, user.site);
    if (user.site->instruction.through_slot || !pointer.has_other)
        return PASSES_OTHERS; /* the pointer is a global variable */
    AUTO_VEC U64Vec addresses = {0};
    trace_arguments(graph, passer.routine, passer.site, &addresses);
    AUTO_VEC Routines fitting = {0};
    bool has_others = call_site_destination(graph, passer.routine, passer.site) == &graph->pointer;
    VEC_EACH (address, &addresses) {
        Routine *function = function_behind(graph, passer.routine, *address, &pointer);
        has_others |= function != NULL;
        if (function && (function == goal || routines_hold(routine_onward(graph, function), goal)))
            routines_add_once(&fitting, function);
    }
    if (fitting.count == 1)
        return fitting.items[0]->number;
    return has_others ? PASSES_OTHERS : PASSES_NOTHING;
}

Routine *argument_leading_to(CodeGraph *graph, Map *answers, Id stack, Id edge, Routine *goal)
{
    const Stack *stacks = graph->profile->stacks.items;
    Id user = stacks[stack].parent, passer = user;
    uint32_t answer = PASSES_NOTHING;
    for (int asked = 0; asked < CALLERS_ASKED && answer == PASSES_NOTHING; asked++) {
        passer = stacks[passer].parent;
        uint64_t key = map_pair(stacks[passer].location, edge);
        answer = map_get(answers, key);
        if (!answer) {
            answer = ask(graph, call_of(graph, passer), call_of(graph, user), goal);
            map_put(answers, key, answer);
        }
    }
    return answer < PASSES_OTHERS ? graph->all.items[answer - 1] : NULL;
}
