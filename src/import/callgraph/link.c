#include "import/callgraph/link.h"

#include "import/callgraph/frame.h"
#include "import/callgraph/trace.h"

#include <string.h>

enum {
    LINK_LIMIT = 256, /* stubs, names and choices behind one destination */
};

static Routine *code_at(CodeGraph *graph, Id module, uint64_t address)
{
    Routine *routine = routine_at(graph, module, address);
    if (!routine)
        return &graph->lost;
    return routine_is_among(routine, routine_architecture(routine)->retpolines) ? &graph->pointer
                                                                                : routine;
}

Routine *resolver_choices(CodeGraph *graph, Id module, uint64_t address)
{
    bool is_new;
    Routine *choice = routine_keyed(graph, ROUTINE_CHOICE, module, address, &is_new);
    if (!is_new)
        return choice;
    Routine *resolver = routine_at(graph, module, address);
    AUTO_VEC U64Vec taken = {0};
    if (resolver) {
        choice->symbol = resolver->symbol;
        trace_taken_addresses(graph, resolver, &taken);
        routine_sweep(resolver);
    }
    VEC_EACH (candidate, &taken) {
        Routine *routine = routine_at(graph, module, *candidate);
        if (routine && choice->choices.count < LINK_LIMIT) {
            routines_add_once(&routine->resolvers, resolver);
            routines_add_once(&choice->choices, routine);
        }
    }
    /* It may also ask another function, as those that pick from the vdso do. */
    if (!resolver || !choice->choices.count || resolver->sites.count)
        vec_push(&choice->choices, &graph->lost);
    return choice;
}

static Routine *link_destination(CodeGraph *graph, Id module, const LinkTarget *target)
{
    if (target->name)
        return routine_importing(graph, target->name);
    return target->is_ifunc ? resolver_choices(graph, module, target->address)
                            : code_at(graph, module, target->address);
}

static Routine *slot_destination(CodeGraph *graph, const Routine *routine, uint64_t slot)
{
    LinkTarget target;
    return binary_slot_target(routine->binary, slot, &target)
               ? link_destination(graph, routine->module, &target)
               : &graph->pointer;
}

static Routine *traced_destination(CodeGraph *graph, Routine *routine, const CallSite *site)
{
    bool jumps = site->instruction.flow != FLOW_CALL;
    if (jumps && routine_architecture(routine)->has_exact_cfi &&
        frame_is_open(routine, site_address(site)))
        return NULL;
    Origins origins = trace_site(graph, routine, site);
    if (jumps && origins.is_switch)
        return NULL;
    AUTO_VEC Routines found = {0};
    for (uint32_t at = 0; at < origins.slot_count; at++)
        routines_add_once(&found, slot_destination(graph, routine, origins.slots[at]));
    if (origins.has_other || !found.count)
        routines_add_once(&found, &graph->pointer);
    if (found.count == 1)
        return found.items[0];
    bool is_new;
    Routine *choice = routine_keyed(graph, ROUTINE_CHOICE, routine->module, ~site->next, &is_new);
    VEC_EACH (each, &found)
        routines_add_once(&choice->choices, *each);
    return choice;
}

Routine *call_site_destination(CodeGraph *graph, Routine *routine, CallSite *site)
{
    if (!site->resolved) {
        const Scanned *instruction = &site->instruction;
        site->resolved = true;
        site->destination =
            instruction->direct         ? code_at(graph, routine->module, instruction->target)
            : instruction->through_slot ? slot_destination(graph, routine, instruction->target)
                                        : traced_destination(graph, routine, site);
    }
    return site->destination;
}

static Routine *code_of(CodeGraph *graph, Id module, const Symbol *symbol)
{
    return symbol->is_ifunc ? resolver_choices(graph, module, symbol->start)
                            : code_at(graph, module, symbol->start);
}

/* A library keeps the older versions of a function under the same name. */
static Routine *any_version(CodeGraph *graph, Id module, const Symbol *symbol)
{
    bool is_new;
    Routine *choice = routine_keyed(graph, ROUTINE_CHOICE, module, (uintptr_t)symbol, &is_new);
    AUTO_VEC SymbolList versions = {0};
    if (is_new)
        binary_versions_of(choice->binary, symbol->name, &versions);
    choice->symbol = symbol;
    VEC_EACH (version, &versions)
        routines_add_once(&choice->choices, code_of(graph, module, *version));
    return choice;
}

static Routine *definition_in(CodeGraph *graph, Id module, const char *name)
{
    const Module *row = &graph->profile->modules.items[module];
    if (!graph->modules[module].is_sampled || !graph->binaries[module] || row->kind != MODULE_USER)
        return NULL;
    const Symbol *symbol = binary_function_named(graph->binaries[module], name);
    if (!symbol || !symbol->is_global || symbol->is_stub)
        return NULL;
    return binary_has_namesakes(graph->binaries[module], name) ? any_version(graph, module, symbol)
                                                               : code_of(graph, module, symbol);
}

static bool is_bindable(const Routine *routine)
{
    for (uint32_t at = 0; at < routine->symbol->aliases; at++)
        if (routine->symbol[at].is_global)
            return true;
    return false;
}

static void add_definitions(CodeGraph *graph, Routine *import, Routine *goal, Routines *queue)
{
    if (routine_is_named(goal, import->import) && is_bindable(goal)) {
        routines_add_once(queue, goal);
        return;
    }
    Routine *nearest = definition_in(graph, goal->module, import->import);
    if (nearest) {
        routines_add_once(queue, nearest);
        return;
    }
    if (!import->choices.count) {
        EACH_ID (module, &graph->profile->modules) {
            Routine *definition = definition_in(graph, module, import->import);
            if (definition && import->choices.count < LINK_LIMIT)
                vec_push(&import->choices, definition);
        }
        if (!import->choices.count)
            vec_push(&import->choices, &graph->lost);
    }
    VEC_EACH (definition, &import->choices)
        routines_add_once(queue, *definition);
}

static Routine *stub_destination(CodeGraph *graph, Routine *stub)
{
    if (!stub->choices.count) {
        LinkTarget target;
        Routine *destination = binary_stub_target(stub->binary, stub->start, &target)
                                   ? link_destination(graph, stub->module, &target)
                                   : &graph->lost;
        vec_push(&stub->choices, destination);
    }
    return stub->choices.items[0];
}

/* The variants of an IFUNC share code, so others may jump to the one that is seen running. */
static void add_choices(const Routine *choice, Routine *goal, Routines *queue)
{
    VEC_EACH (each, &choice->choices) {
        if (*each == goal) {
            routines_add_once(queue, goal);
            return;
        }
    }
    VEC_EACH (each, &choice->choices)
        routines_add_once(queue, *each);
}

void follow_links(CodeGraph *graph, Routine *destination, Routine *goal, Arrivals *arrivals)
{
    Routines *queue = &arrivals->routines;
    queue->count = 0;
    arrivals->pointer = arrivals->lost = false;
    vec_push(queue, destination);
    for (size_t at = 0; at < queue->count && at < LINK_LIMIT; at++) {
        Routine *routine = queue->items[at];
        if (routine->kind == ROUTINE_STUB && routine != goal)
            routines_add_once(queue, stub_destination(graph, routine));
        else if (routine->kind == ROUTINE_IMPORT)
            add_definitions(graph, routine, goal, queue);
        else if (routine->kind == ROUTINE_CHOICE)
            add_choices(routine, goal, queue);
    }
    arrivals->lost = queue->count > LINK_LIMIT;
    size_t kept = 0;
    VEC_EACH (routine, queue) {
        arrivals->pointer |= (*routine)->kind == ROUTINE_POINTER;
        arrivals->lost |= (*routine)->kind == ROUTINE_LOST;
        if ((*routine)->kind == ROUTINE_CODE || *routine == goal)
            queue->items[kept++] = *routine;
    }
    queue->count = kept;
}

bool stub_leads_to(CodeGraph *graph, Routine *stub, Routine *goal)
{
    Arrivals arrivals = {0};
    follow_links(graph, stub, goal, &arrivals);
    bool found = routines_hold(&arrivals.routines, goal);
    vec_free(&arrivals.routines);
    return found;
}

const char *destination_name(CodeGraph *graph, Routine *destination)
{
    if (destination->kind == ROUTINE_STUB)
        destination = stub_destination(graph, destination);
    return destination->symbol ? destination->symbol->name : destination->import;
}
