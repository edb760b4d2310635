#include "import/callgraph/pointer.h"

#include "import/callgraph/frame.h"
#include "import/callgraph/link.h"
#include "import/callgraph/parts.h"
#include "symbols/cfi.h"

#include <string.h>

enum {
    SHORT_JUMP_REACH = 132,
    JUMPER_LIMIT = 48, /* functions that are followed back from one */
    SOURCE_LIMIT = 256,
};

static const References *references_of(const CodeGraph *graph, const Routine *routine)
{
    return graph->modules[routine->module].references;
}

/* Code that is entered by way of other code, from assembly, or through tables of offsets. */
static bool hides_its_callers(const CodeGraph *graph, const Routine *routine)
{
    if (!references_of(graph, routine))
        return true;
    return routine->kind == ROUTINE_CODE &&
           (routine_is_piece(routine) || !cfi_row(routine->binary, routine->start) ||
            frame_is_open(routine, routine->start) || routine_is_go(routine));
}

/* The functions whose address and names lead to the routine: its resolvers, or else itself. */
static Routines faces_of(CodeGraph *graph, Routine *routine)
{
    CodeModule *module = &graph->modules[routine->module];
    if (module->references && !module->resolvers_read)
        VEC_EACH (address, references_resolvers(module->references))
            resolver_choices(graph, routine->module, *address);
    module->resolvers_read = true;
    Routines faces = {0};
    VEC_EACH (resolver, &routine->resolvers)
        vec_push(&faces, *resolver);
    if (!faces.count)
        vec_push(&faces, routine);
    return faces;
}

static bool is_exported(const CodeGraph *graph, const Routine *routine)
{
    return routine->symbol && references_export(references_of(graph, routine), routine->start);
}

static Pointed pointed_by_name(const CodeGraph *graph, const Routine *routine, Id ignored)
{
    Pointed most = POINTED_NEVER;
    for (size_t module = 1; module < graph->module_count; module++) {
        const References *references = graph->modules[module].references;
        for (uint32_t at = 0; references && module != ignored && at < routine->symbol->aliases;
             at++) {
            Pointed pointed = references_point_to_name(references, routine->symbol[at].name);
            most = MAX(most, pointed);
        }
    }
    return most;
}

/* `is_private` leaves out the pointers that the routine's own module keeps to what it exports. */
static Pointed find_pointers(CodeGraph *graph, Routine *routine, bool is_private)
{
    const References *references = references_of(graph, routine);
    if (!references)
        return POINTED_PERHAPS;
    Pointed most = hides_its_callers(graph, routine) ? POINTED_PERHAPS : POINTED_NEVER;
    AUTO_VEC Routines faces = faces_of(graph, routine);
    VEC_EACH (face, &faces) {
        Pointed own = references_point_to(references, (*face)->start);
        Pointed named = POINTED_NEVER;
        if (is_exported(graph, *face)) {
            named = pointed_by_name(graph, *face, is_private ? routine->module : 0);
            own = is_private ? POINTED_IF_LOOKED_UP : own;
        }
        most = MAX(most, own);
        most = MAX(most, named);
    }
    /* Without a symbol, the bounds may hold several functions. */
    for (uint64_t at = routine->start + 1; !routine->symbol && at < routine->end; at++)
        if (most < POINTED_PERHAPS && references_point_to(references, at) != POINTED_NEVER)
            most = POINTED_PERHAPS;
    return most;
}

static bool is_c_library(const CodeGraph *graph, Id module)
{
    return module_is_c_library(&graph->profile->modules.items[module]);
}

/* The C library takes the addresses of malloc, free and others, but hands them to no one. */
Pointed routine_pointed_to(CodeGraph *graph, Routine *routine, Id user)
{
    bool is_private = user != routine->module && is_c_library(graph, routine->module) &&
                      !is_c_library(graph, user);
    if (!routine->pointed[is_private])
        routine->pointed[is_private] = (uint8_t)(1 + find_pointers(graph, routine, is_private));
    return routine->pointed[is_private] - 1;
}

static bool jumps_to(CodeGraph *graph, Routine *from, Routine *to)
{
    routine_sweep(from);
    Arrivals arrivals = {0};
    bool found = false;
    VEC_EACH (site, &from->sites) {
        const Scanned *jump = &site->instruction;
        if (found || jump->flow == FLOW_CALL || !(jump->direct || jump->through_slot))
            continue;
        follow_links(graph, call_site_destination(graph, from, site), to, &arrivals);
        found = routines_hold(&arrivals.routines, to);
    }
    vec_free(&arrivals.routines);
    return found;
}

static void add_neighbours(CodeGraph *graph, const Routine *routine, U64Vec *addresses)
{
    uint64_t at = routine->start - MIN(routine->start, SHORT_JUMP_REACH);
    for (int steps = 0; steps < 2 * SHORT_JUMP_REACH && at < routine->start + SHORT_JUMP_REACH;
         steps++) {
        const Routine *neighbour = routine_at(graph, routine->module, at);
        if (neighbour)
            vec_push(addresses, at);
        at = neighbour ? MAX(neighbour->end, at + 1) : at + 1;
    }
}

/* Adds the functions at those `sources` that really jump to the routine, or to a stub for it. */
static void add_jumpers(CodeGraph *graph, Routine *routine, Id module, U64Vec *sources)
{
    const Routine *previous = NULL;
    routine->has_hidden_jumpers |= sources->count > SOURCE_LIMIT;
    for (size_t at = 0; at < sources->count && !routine->has_hidden_jumpers; at++) {
        Routine *from = routine_at(graph, module, sources->items[at]);
        if (!from || from == previous || from == routine)
            continue;
        previous = from;
        bool is_jumper = from->kind == ROUTINE_STUB ? stub_leads_to(graph, from, routine)
                                                    : jumps_to(graph, from, routine) &&
                                                          !routine_includes(graph, routine, from);
        if (is_jumper)
            routines_add_once(&routine->jumpers, from);
    }
    sources->count = 0;
}

/* The functions and stubs, of any sampled module, that jump straight to the routine. */
static const Routines *jumpers_of(CodeGraph *graph, Routine *routine)
{
    if (routine->has_jumpers || !references_of(graph, routine))
        return &routine->jumpers;
    routine->has_jumpers = true;
    AUTO_VEC U64Vec sources = {0};
    AUTO_VEC Routines faces = faces_of(graph, routine);
    if (routine->kind == ROUTINE_CODE)
        add_neighbours(graph, routine, &sources);
    VEC_EACH (face, &faces)
        references_jumps_to(references_of(graph, routine), (*face)->start, &sources);
    add_jumpers(graph, routine, routine->module, &sources);
    for (Id module = 1; module < graph->module_count; module++) {
        const References *references = graph->modules[module].references;
        VEC_EACH (face, &faces)
            if (references && is_exported(graph, *face))
                for (uint32_t at = 0; at < (*face)->symbol->aliases; at++)
                    references_jumps_to_name(references, (*face)->symbol[at].name, &sources);
        add_jumpers(graph, routine, module, &sources);
    }
    return &routine->jumpers;
}

/* The functions from which jumps lead to the goal, and to which a pointer may lead. */
static const Routines *entrances_of(CodeGraph *graph, Routine *goal)
{
    if (goal->has_entrances)
        return &goal->entrances;
    goal->has_entrances = true;
    AUTO_VEC Routines queue = {0};
    vec_push(&queue, goal);
    for (size_t at = 0; at < MIN(queue.count, JUMPER_LIMIT); at++) {
        Routine *routine = queue.items[at];
        if (at && hides_its_callers(graph, routine))
            goal->has_hidden_entrances = true;
        else if (at && routine_pointed_to(graph, routine, routine->module) != POINTED_NEVER)
            vec_push(&goal->entrances, routine);
        VEC_EACH (jumper, jumpers_of(graph, routine))
            routines_add_once(&queue, *jumper);
        goal->has_hidden_entrances |= routine->has_hidden_jumpers;
    }
    goal->has_hidden_entrances |= queue.count > JUMPER_LIMIT;
    return &goal->entrances;
}

bool routine_has_entrances(CodeGraph *graph, Routine *routine)
{
    return !hides_its_callers(graph, routine) &&
           (entrances_of(graph, routine)->count || routine->has_hidden_entrances);
}

typedef struct {
    CodeGraph *graph;
    Id user;
    Routine *goal;
    Pointed pointed; /* of the goal */
} Question;

static bool is_taken(const Question *question, Routine *routine)
{
    return routine_pointed_to(question->graph, routine, question->user) >= POINTED_PERHAPS;
}

/* The loader looks names up too, and a wrapper finds what it wraps that way. */
static bool looks_names_up(const CodeGraph *graph, Id module)
{
    const References *references = graph->modules[module].references;
    return !references || references_import(references, "dlsym") || is_c_library(graph, module);
}

/* A module has no need to look its own functions up, and seldom any to look up the C library's. */
static bool may_be_looked_up(const Question *question, const Routine *routine)
{
    return question->pointed == POINTED_NEVER && routine->module != question->user &&
           !is_c_library(question->graph, routine->module) &&
           looks_names_up(question->graph, question->user);
}

/* Of the functions that were seen, those that jump to the goal. One that no pointer leads to came
 * there by a jump itself. */
static Targets targets_seen(const Question *question, const Routines *seen)
{
    CodeGraph *graph = question->graph;
    Targets targets = {.is_seen = true};
    VEC_EACH (each, seen) {
        if (!routines_hold(routine_onward(graph, *each), question->goal) ||
            routine_includes(graph, *each, question->goal) || hides_its_callers(graph, *each))
            continue;
        Pointed pointed = routine_pointed_to(graph, *each, question->user);
        if (pointed >= POINTED_PERHAPS || (pointed && may_be_looked_up(question, *each)))
            vec_push(&targets.routines, *each);
    }
    return targets;
}

/* A C++ method has one for each further base class, and it only adjusts `this`. */
static bool is_thunk(const Routine *routine)
{
    return routine->symbol && text_starts_with(routine->symbol->name, "_ZT");
}

static bool is_entrance(const Question *question, Routine *routine)
{
    bool is_local = routine->module == question->user;
    if (question->pointed == POINTED_NEVER)
        return is_taken(question, routine) || may_be_looked_up(question, routine);
    if (question->pointed == POINTED_IF_LOOKED_UP)
        return is_taken(question, routine) &&
               (is_local || !looks_names_up(question->graph, question->user));
    /* A pointer may lead to the goal itself. If nothing calls that by name, it is there for this.
     */
    bool is_rival = routine->is_seen || question->goal->is_seen_called;
    return is_rival && is_taken(question, routine) && !is_thunk(routine) &&
           (is_local || routine->module == question->goal->module);
}

static Targets targets_in_code(const Question *question)
{
    Targets targets = {0};
    Routine *goal = question->goal;
    if (hides_its_callers(question->graph, goal))
        return targets;
    const Routines *entrances = entrances_of(question->graph, goal);
    VEC_EACH (each, entrances)
        if (is_entrance(question, *each))
            vec_push(&targets.routines, *each);
    if (question->pointed == POINTED_NEVER && !targets.routines.count)
        VEC_EACH (each, entrances)
            vec_push(&targets.routines, *each);
    targets.is_open = goal->has_hidden_entrances && question->pointed < POINTED_PERHAPS;
    return targets;
}

static bool has_one_in(const Routines *routines, Id module)
{
    VEC_EACH (each, routines)
        if ((*each)->module == module)
            return true;
    return false;
}

/* That a function ran does not show that it jumped, if it can also return. One that can only jump
 * is often too short to be sampled. */
static void add_unseen_rivals(Targets *by_samples, const Targets *by_code, Id user)
{
    VEC_EACH (each, &by_samples->routines)
        if (!(*each)->returns)
            return;
    VEC_EACH (each, &by_code->routines)
        if (!(*each)->returns && (*each)->module == user)
            vec_push(&by_samples->routines, *each);
}

Targets pointer_targets(CodeGraph *graph, Id user, const Routines *seen, Routine *goal)
{
    Question question = {graph, user, goal, routine_pointed_to(graph, goal, user)};
    Targets by_samples = targets_seen(&question, seen), by_code = targets_in_code(&question);
    bool has_entrance = question.pointed == POINTED_NEVER || has_one_in(&by_code.routines, user);
    bool is_proven = has_entrance && by_code.routines.count == 1 && !by_code.is_open;
    bool uses_samples = by_samples.routines.count && !is_proven;
    if (uses_samples)
        add_unseen_rivals(&by_samples, &by_code, user);
    Targets targets = uses_samples ? by_samples : by_code;
    vec_free(uses_samples ? &by_code.routines : &by_samples.routines);
    if (question.pointed >= POINTED_PERHAPS || (!uses_samples && !has_entrance))
        vec_push(&targets.routines, goal);
    return targets;
}
