#include "import/verify/pointer.h"

#include "import/verify/frame.h"
#include "import/verify/link.h"
#include "import/verify/references.h"
#include "symbols/cfi.h"

#include <string.h>

enum {
    SHORT_JUMP_REACH = 132,
    ENTRANCE_LIMIT = 2, /* more tell no more */
};

/* Code that is entered by way of other code, from assembly, or through tables of offsets. */
static bool hides_its_callers(const Routine *routine)
{
    const char *name = routine->symbol ? routine->symbol->name : "";
    return routine->kind != ROUTINE_CODE || strstr(name, ".cold") || strstr(name, ".part.") ||
           !cfi_row(routine->binary, routine->start) || frame_is_open(routine, routine->start) ||
           routine_is_go(routine);
}

static Pointed find_pointers(const CodeGraph *graph, const Routine *routine)
{
    const References *references = graph->modules[routine->module].references;
    if (!references)
        return POINTED_PERHAPS;
    if (references_hold(references, routine->start, REFERENCE_POINTER))
        return POINTED_SURELY;
    if (references_hold(references, routine->start, REFERENCE_POSSIBLE) ||
        hides_its_callers(routine))
        return POINTED_PERHAPS;
    /* Without a symbol, the bounds may hold several functions. */
    for (uint64_t at = routine->start; !routine->symbol && at < routine->end; at++)
        if (references_hold(references, at, REFERENCE_POINTER) ||
            references_hold(references, at, REFERENCE_POSSIBLE))
            return POINTED_PERHAPS;
    return POINTED_NEVER;
}

Pointed routine_pointed_to(CodeGraph *graph, Routine *routine)
{
    if (!routine->pointed)
        routine->pointed = (uint8_t)(1 + find_pointers(graph, routine));
    return routine->pointed - 1;
}

static bool jumps_to(CodeGraph *graph, Routine *from, const Routine *to)
{
    if (from->kind != ROUTINE_CODE || from == to)
        return false;
    routine_sweep(from);
    VEC_EACH (site, &from->sites)
        if (call_site_jumps_to(graph, from, site, to))
            return true;
    return false;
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

static bool is_jumped_to(CodeGraph *graph, const Routine *routine)
{
    if (references_hold(graph->modules[routine->module].references, routine->start, REFERENCE_JUMP))
        return true;
    AUTO_VEC U64Vec nearby = {0};
    add_neighbours(graph, routine, &nearby);
    VEC_EACH (address, &nearby)
        if (jumps_to(graph, routine_at(graph, routine->module, *address), routine))
            return true;
    return false;
}

const Routines *routine_entrances(CodeGraph *graph, Routine *routine)
{
    Routines *entrances = &routine->entrances;
    if (routine->has_entrances)
        return entrances;
    routine->has_entrances = true;
    AUTO_VEC U64Vec sources = {0};
    references_jumps_to(graph->modules[routine->module].references, routine->start, &sources);
    add_neighbours(graph, routine, &sources);
    const Routine *previous = NULL;
    VEC_EACH (source, &sources) {
        Routine *from = routine_at(graph, routine->module, *source);
        if (from && from != previous && entrances->count < ENTRANCE_LIMIT &&
            jumps_to(graph, from, routine) && !routine_includes(graph, routine, from) &&
            (routine_pointed_to(graph, from) != POINTED_NEVER || is_jumped_to(graph, from)))
            routines_add_once(entrances, from);
        previous = from;
    }
    return entrances;
}
