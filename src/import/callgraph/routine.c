#include "import/callgraph/routine.h"

#include "base/bisect.h"
#include "base/memory.h"
#include "import/callgraph/frame.h"
#include "import/callgraph/references.h"
#include "import/callgraph/trace.h"
#include "symbols/cfi.h"

#include <string.h>

enum {
    LONGEST_ROUTINE = 1 << 26,
    LONGEST_PADDING = 128,
};

CodeGraph *code_graph_new(const Profile *profile, Binary *const *binaries)
{
    CodeGraph *graph = NEW(CodeGraph);
    graph->profile = profile;
    graph->binaries = binaries;
    graph->pointer.kind = ROUTINE_POINTER;
    graph->lost.kind = ROUTINE_LOST;
    graph->module_count = profile->modules.count;
    graph->modules = NEW_ARRAY(CodeModule, profile->modules.count);
    EACH_ID (id, &profile->locations)
        graph->modules[profile->locations.items[id].module].is_sampled = true;
    return graph;
}

void code_graph_free(CodeGraph *graph)
{
    VEC_EACH (routine, &graph->all) {
        vec_free(&(*routine)->choices);
        vec_free(&(*routine)->sites);
        vec_free(&(*routine)->parts);
        vec_free(&(*routine)->entrances);
        vec_free(&(*routine)->jumpers);
        vec_free(&(*routine)->onward);
        vec_free(&(*routine)->resolvers);
        listing_free((*routine)->listing);
        free(*routine);
    }
    for (size_t at = 0; at < COUNT_OF(graph->decoders); at++)
        decoder_free(graph->decoders[at]);
    for (size_t module = 1; module < graph->module_count; module++) {
        references_free(graph->modules[module].references);
        interner_free(&graph->modules[module].definitions);
    }
    vec_free(&graph->all);
    interner_free(&graph->keys);
    free(graph->modules);
    free(graph);
}

static Routine *intern(CodeGraph *graph, const void *key, size_t size, bool *is_new)
{
    uint32_t number = interner_add(&graph->keys, key, size, is_new);
    if (*is_new) {
        vec_push(&graph->all, NEW(Routine));
        vec_last(&graph->all)->number = number;
    }
    return graph->all.items[number - 1];
}

Routine *routine_keyed(CodeGraph *graph, RoutineKind kind, Id module, uint64_t key, bool *is_new)
{
    uint64_t whole_key[] = {map_pair(kind, module), key}; /* holds a NUL, unlike any name */
    Routine *routine = intern(graph, whole_key, sizeof whole_key, is_new);
    if (*is_new) {
        routine->kind = kind;
        routine->module = module;
        routine->binary = graph->binaries[module];
    }
    return routine;
}

Routine *routine_importing(CodeGraph *graph, const char *name)
{
    bool is_new;
    Routine *routine = intern(graph, name, strlen(name), &is_new);
    routine->kind = ROUTINE_IMPORT;
    routine->import = name;
    return routine;
}

static Binary *readable_binary(const CodeGraph *graph, Id module)
{
    const Module *row = &graph->profile->modules.items[module];
    Binary *binary = module ? graph->binaries[module] : NULL;
    bool is_file = row->kind == MODULE_USER || row->kind == MODULE_VDSO;
    return binary && is_file && row->addressing == ADDRESSING_ELF &&
                   binary_architecture(binary) != ARCHITECTURE_OTHER
               ? binary
               : NULL;
}

Routine *routine_at(CodeGraph *graph, Id module, uint64_t address)
{
    Binary *binary = readable_binary(graph, module);
    if (!binary)
        return NULL;
    const Symbol *symbol = binary_function_at(binary, address);
    uint64_t start = symbol ? symbol->start : 0, end = symbol ? symbol->end : 0;
    if (!symbol && !cfi_function_range(binary, address, &start, &end))
        return NULL;
    if (end <= start || end - start > MIN(binary_bytes(binary, start).size, LONGEST_ROUTINE))
        return NULL;
    bool is_new;
    Routine *routine = routine_keyed(graph, symbol && symbol->is_stub ? ROUTINE_STUB : ROUTINE_CODE,
                                     module, start, &is_new);
    if (is_new) {
        routine->start = start;
        routine->end = end;
        routine->symbol = symbol;
    }
    return routine;
}

bool routines_hold(const Routines *routines, const Routine *routine)
{
    VEC_EACH (known, routines)
        if (*known == routine)
            return true;
    return false;
}

void routines_add_once(Routines *routines, Routine *routine)
{
    if (!routines_hold(routines, routine))
        vec_push(routines, routine);
}

static bool may_leave(const Routine *routine, const Scanned *instruction)
{
    if (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_BRANCH)
        return instruction->flow == FLOW_CALL;
    return !instruction->direct || instruction->target < routine->start ||
           instruction->target >= routine->end;
}

static uint64_t after_padding(const Routine *routine)
{
    Blob rest = binary_bytes(routine->binary, routine->end);
    size_t at = 0;
    while (at < MIN(rest.size, LONGEST_PADDING)) {
        Scanned found = routine_architecture(routine)->scan(rest.bytes + at, rest.size - at, 0);
        if (found.landmark != LANDMARK_PADDING)
            break;
        at += found.length;
    }
    return routine->end + at;
}

void routine_sweep(Routine *routine)
{
    if (routine->swept)
        return;
    routine->swept = true;
    const ArchitectureInfo *architecture = routine_architecture(routine);
    const uint8_t *bytes = binary_bytes(routine->binary, routine->start).bytes;
    Flow last = FLOW_STOP;
    for (uint64_t at = routine->start; at < routine->end;) {
        Scanned found = architecture->scan(bytes + (at - routine->start), routine->end - at, at);
        if (found.landmark == LANDMARK_SET_FRAME && !routine->frame_set_at &&
            frame_is_set_before(routine, at + found.length))
            routine->frame_set_at = at;
        routine->saves_frame_pointer |= found.landmark == LANDMARK_SAVE_FRAME;
        routine->has_data |= !found.valid;
        routine->returns |= found.flow == FLOW_RETURN;
        if (found.landmark != LANDMARK_PADDING)
            last = found.flow;
        at += found.length;
        if (may_leave(routine, &found))
            vec_push(&routine->sites, (CallSite){.next = at, .instruction = found});
    }
    /* Assembly may run on into the next function, as __memcpy_chk does. */
    if ((last == FLOW_NEXT || last == FLOW_BRANCH) && !routine->has_data) {
        Scanned onward = {.flow = FLOW_JUMP, .direct = true, .target = after_padding(routine)};
        vec_push(&routine->sites, (CallSite){.next = routine->end, .instruction = onward});
    }
}

CallSite *routine_call_holding(Routine *routine, uint64_t address)
{
    routine_sweep(routine);
    size_t low = BISECT(at, routine->sites.count, routine->sites.items[at].next <= address);
    CallSite *site = low < routine->sites.count ? &routine->sites.items[low] : NULL;
    return site && site_address(site) <= address && site->instruction.flow == FLOW_CALL ? site
                                                                                        : NULL;
}

CallSite *routine_call_before(Routine *routine, uint64_t return_address)
{
    CallSite *site = routine_call_holding(routine, return_address - 1);
    return site && site->next == return_address ? site : NULL;
}

bool routine_is_named(const Routine *routine, const char *name)
{
    size_t length = strlen(name);
    length += length && name[length - 1] == '*' ? -1 : 1;
    for (uint32_t at = 0; routine->symbol && at < routine->symbol->aliases; at++)
        if (*routine->symbol[at].name == *name &&
            strncmp(routine->symbol[at].name, name, length) == 0)
            return true;
    return false;
}

bool module_is_c_library(const Module *module)
{
    static const char *const names[] = {"libc.so", "libc-",      "libm.so",
                                        "libm-",   "libpthread", "ld-"};
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (text_starts_with(path_base_name(module->path), names[at]))
            return true;
    return false;
}

bool routine_is_go(const Routine *routine)
{
    return routine->symbol && strchr(routine->symbol->name, '.') &&
           binary_function_named(routine->binary, "runtime.main");
}

bool routine_is_among(const Routine *routine, const char *const *names)
{
    for (; names && *names; names++)
        if (routine_is_named(routine, *names))
            return true;
    return false;
}
