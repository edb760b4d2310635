#include "import/callgraph/parts.h"

#include "base/memory.h"
#include "import/callgraph/frame.h"
#include "import/callgraph/link.h"

#include <string.h>

enum {
    PART_LIMIT = 1024,
    ONWARD_LIMIT = 64,
};

static const char *name_of(const Routine *routine)
{
    return routine->symbol ? routine->symbol->name : "";
}

/* The length of the function's name in that of one of its pieces; else that of the whole name. */
static size_t length_before_piece(const char *name)
{
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
        bool is_last = strcmp(dot, ".cold") == 0 || strcmp(dot, ".eh") == 0;
        if (is_last || text_starts_with(dot, ".cold.") || text_starts_with(dot, ".__part."))
            return (size_t)(dot - name);
    }
    return strlen(name);
}

bool routine_is_piece(const Routine *routine)
{
    return name_of(routine)[length_before_piece(name_of(routine))];
}

/* Whether the first `length` bytes of the piece's symbol name the routine's function. */
static bool is_named_after(const Routine *piece, size_t length, const Routine *routine)
{
    if (!routine->symbol || piece->module != routine->module)
        return false;
    for (uint32_t at = 0; at < routine->symbol->aliases; at++) {
        const char *name = routine->symbol[at].name;
        if (strncmp(piece->symbol->name, name, length) == 0 && length_before_piece(name) == length)
            return true;
    }
    return false;
}

static bool is_piece_of(const Routine *piece, const Routine *routine)
{
    return routine_is_piece(piece) &&
           is_named_after(piece, length_before_piece(piece->symbol->name), routine);
}

static bool is_split_off(const Routine *piece, const Routine *routine)
{
    if (piece->kind != ROUTINE_CODE)
        return false;
    const char *part = piece->symbol ? strstr(piece->symbol->name, ".part.") : NULL;
    return (part && is_named_after(piece, (size_t)(part - piece->symbol->name), routine)) ||
           is_piece_of(piece, routine) || frame_is_open(piece, piece->start);
}

/* clang numbers a function's blocks, and only a table leads to some. */
static void add_numbered_pieces(CodeGraph *graph, const Routine *routine, Routines *parts)
{
    const Symbol *next = binary_function_at(routine->binary, routine->end);
    if (!strstr(name_of(vec_last(parts)), ".__part.") && !(next && strstr(next->name, ".__part.")))
        return;
    for (unsigned number = 1; routine->symbol && parts->count < PART_LIMIT; number++) {
        AUTO_FREE char *name = string_format("%s.__part.%u", routine->symbol->name, number);
        const Symbol *symbol = binary_function_named(routine->binary, name);
        Routine *piece = symbol ? routine_at(graph, routine->module, symbol->start) : NULL;
        if (!piece)
            break;
        routines_add_once(parts, piece);
    }
}

const Routines *routine_parts(CodeGraph *graph, Routine *routine)
{
    Routines *parts = &routine->parts;
    if (parts->count)
        return parts;
    vec_push(parts, routine);
    for (size_t at = 0; at < parts->count; at++) {
        Routine *part = parts->items[at];
        routine_sweep(part);
        VEC_EACH (site, &part->sites) {
            if (site->instruction.flow == FLOW_CALL || !site->instruction.direct)
                continue;
            Routine *piece = call_site_destination(graph, part, site);
            if (parts->count < PART_LIMIT && is_split_off(piece, part))
                routines_add_once(parts, piece);
        }
        if (!at)
            add_numbered_pieces(graph, routine, parts);
    }
    return parts;
}

bool routine_includes(CodeGraph *graph, Routine *routine, const Routine *piece)
{
    if (routine == piece)
        return true;
    if (routine->module != piece->module || routine->kind != ROUTINE_CODE)
        return false;
    /* Only an exception leads to some cold parts. */
    bool is_named_piece = routine_is_piece(piece);
    VEC_EACH (part, routine_parts(graph, routine))
        if (*part == piece || (is_named_piece && is_piece_of(piece, *part)))
            return true;
    return false;
}

static void add_onward(CodeGraph *graph, Routine *from, Routines *onward, Arrivals *arrivals)
{
    VEC_EACH (part, routine_parts(graph, from)) {
        VEC_EACH (site, &(*part)->sites) {
            const Scanned *jump = &site->instruction;
            if (jump->flow == FLOW_CALL || !(jump->direct || jump->through_slot) ||
                onward->count >= ONWARD_LIMIT)
                continue;
            Routine *next = call_site_destination(graph, *part, site);
            if (next->kind == ROUTINE_STUB)
                routines_add_once(onward, next);
            follow_links(graph, next, from, arrivals);
            VEC_EACH (arrival, &arrivals->routines)
                routines_add_once(onward, *arrival);
        }
    }
}

const Routines *routine_onward(CodeGraph *graph, Routine *routine)
{
    Routines *onward = &routine->onward;
    if (routine->has_onward || routine->kind != ROUTINE_CODE)
        return onward;
    routine->has_onward = true;
    Arrivals arrivals = {0};
    add_onward(graph, routine, onward, &arrivals);
    for (size_t at = 0; at < onward->count; at++)
        if (onward->items[at]->kind == ROUTINE_CODE)
            add_onward(graph, onward->items[at], onward, &arrivals);
    vec_free(&arrivals.routines);
    return onward;
}

bool routine_never_returns(CodeGraph *graph, Routine *routine)
{
    if (routine->kind != ROUTINE_CODE)
        return false;
    routine_sweep(routine);
    if (routine->returns)
        return false;
    VEC_EACH (part, routine_parts(graph, routine)) {
        if ((*part)->returns || (*part)->has_data)
            return false;
        VEC_EACH (site, &(*part)->sites) {
            Routine *next = site->instruction.flow == FLOW_CALL
                                ? NULL
                                : call_site_destination(graph, *part, site);
            if (next && !routine_includes(graph, routine, next))
                return false;
        }
    }
    return true;
}
