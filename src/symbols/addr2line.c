#include "symbols/addr2line.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "base/os/parallel.h"
#include "symbols/binary_fields.h"
#include "symbols/dwarf/definition.h"
#include "symbols/dwarf/die.h"

#include <dwarf.h>

/* Places of one unit or one function, by ascending address. */
typedef struct {
    CodePlace **places;
    uint64_t *addresses;
    size_t count;
} Batch;

/* A function or an inlined call that the walk is inside. Its scope is made only if it is hit. */
typedef struct {
    Dwarf_Die die;
    size_t depth;
    const InlineScope *scope;
} OpenCall;

typedef VEC(OpenCall) OpenCalls;

static const InlineScope *make_scope(DwarfReader *reader, Dwarf_Die *die, const InlineScope *outer)
{
    InlineScope scope = {.outer = outer, .definition = dwarf_reader_definition(reader, die)};
    Dwarf_Addr base, end;
    if (!scope.definition->file)
        dwarf_ranges(die, 0, &base, &scope.start, &end);
    if (outer) {
        Dwarf_Attribute attribute;
        Dwarf_Word line = 0;
        dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line);
        scope.call_file = dwarf_reader_file(reader, dwarf_attr(die, DW_AT_call_file, &attribute));
        scope.call_line = scope.call_file ? (uint32_t)line : 0;
    }
    return arena_copy(&reader->storage, &scope, sizeof scope);
}

static const InlineScope *innermost_scope(DwarfReader *reader, OpenCalls *calls)
{
    size_t made = calls->count;
    while (!calls->items[made - 1].scope)
        made--;
    for (OpenCall *call = calls->items + made; call < calls->items + calls->count; call++)
        call->scope = make_scope(reader, &call->die, call[-1].scope);
    return vec_last(calls).scope;
}

static void claim_places(DwarfReader *reader, OpenCalls *calls, Batch batch)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(&vec_last(calls).die, next, &base, &start, &end)) > 0;) {
        size_t at = first_at_least(batch.addresses, batch.count, start);
        for (; at < batch.count && batch.addresses[at] < end; at++)
            batch.places[at]->scope = innermost_scope(reader, calls);
    }
}

/* Parents come before children, so the last call to claim a place is its innermost. */
static void resolve_function(DwarfReader *reader, Dwarf_Die *function, Batch batch)
{
    AUTO_VEC OpenCalls calls = {0};
    vec_push(&calls, (OpenCall){*function, 0, make_scope(reader, function, NULL)});
    for (size_t at = 0; at < batch.count; at++)
        batch.places[at]->scope = calls.items[0].scope;
    DieWalk *walk = dwarf_reader_walk(reader, function);
    for (bool descend = true; die_walk_next(walk, descend);) {
        while (vec_last(&calls).depth >= walk->depth)
            calls.count--;
        unsigned tag = walk->shape->tag;
        descend =
            tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if (tag == DW_TAG_inlined_subroutine && calls.count < LIMIT_INLINE_DEPTH) {
            vec_push(&calls, (OpenCall){die_walk_die(walk), walk->depth, NULL});
            claim_places(reader, &calls, batch);
            descend = true;
        }
    }
}

typedef struct {
    CodePlace *place;
    uint32_t batch;
} Member;

/* Places by the unit or function that they are in. */
typedef struct {
    VEC(Member) members;
    Map batch_numbers;
    VEC(Batch) batches;
    VEC(CodePlace *) places;
    U64Vec addresses;
} Grouping;

static void grouping_add(Grouping *grouping, CodePlace *place, uint64_t owner)
{
    uint32_t fresh = (uint32_t)grouping->batches.count + 1;
    uint32_t number = map_get_or_put(&grouping->batch_numbers, owner, fresh);
    if (number == fresh)
        vec_push(&grouping->batches, (Batch){0});
    grouping->batches.items[number - 1].count++;
    vec_push(&grouping->members, (Member){place, number - 1});
}

static int compare_places(const void *left, const void *right)
{
    return COMPARE((*(CodePlace *const *)left)->address, (*(CodePlace *const *)right)->address);
}

/* Most batches come in order. */
static void order_batch(const Batch *batch)
{
    size_t ordered = 1;
    while (ordered < batch->count &&
           batch->places[ordered - 1]->address <= batch->places[ordered]->address)
        ordered++;
    if (ordered < batch->count)
        qsort(batch->places, batch->count, sizeof(CodePlace *), compare_places);
    for (size_t at = 0; at < batch->count; at++)
        batch->addresses[at] = batch->places[at]->address;
}

/* Deals the members out to their batches. */
static void grouping_finish(Grouping *grouping)
{
    vec_resize(&grouping->places, grouping->members.count);
    vec_resize(&grouping->addresses, grouping->members.count);
    size_t first = 0;
    VEC_EACH (batch, &grouping->batches) {
        size_t count = batch->count;
        *batch = (Batch){grouping->places.items + first, grouping->addresses.items + first, 0};
        first += count;
    }
    VEC_EACH (member, &grouping->members) {
        Batch *batch = &grouping->batches.items[member->batch];
        batch->places[batch->count++] = member->place;
    }
    VEC_EACH (batch, &grouping->batches)
        order_batch(batch);
}

static void grouping_free(Grouping *grouping)
{
    vec_free(&grouping->members);
    map_free(&grouping->batch_numbers);
    vec_free(&grouping->batches);
    vec_free(&grouping->places);
    vec_free(&grouping->addresses);
}

static void resolve_scopes(DwarfReader *reader, Dwarf_Die *unit, Batch batch)
{
    SCOPED(grouping_free) Grouping functions = {0};
    ScopeTree *scopes = &dwarf_reader_shared_unit(reader, unit)->scopes;
    for (size_t at = 0; at < batch.count; at++) {
        const uint8_t *function = scope_tree_function(scopes, unit, batch.addresses[at]);
        if (function)
            grouping_add(&functions, batch.places[at], (uintptr_t)function);
    }
    grouping_finish(&functions);
    Dwarf_Die function;
    VEC_EACH (part, &functions.batches)
        if (die_at(unit, scope_tree_function(scopes, unit, part->addresses[0]), &function))
            resolve_function(reader, &function, *part);
}

static void resolve_unit(DwarfReader *reader, Batch batch)
{
    Dwarf_Die unit;
    if (reader && dwarf_reader_unit(reader, batch.addresses[0], &unit)) {
        dwarf_reader_lines(reader, unit.cu, batch.addresses, batch.places, batch.count);
        resolve_scopes(reader, &unit, batch);
    }
}

static void run_unit(void *batches, size_t index, unsigned worker)
{
    (void)worker;
    Batch batch = ((const Batch *)batches)[index];
    DwarfReader *reader = dwarf_reader_open(&batch.places[0]->binary->debug_info, DWARF_UNITS);
    resolve_unit(reader, batch);
    dwarf_reader_close(reader);
}

/* A binary's debug info and its symbols are two tasks. */
static void load_binary(void *binaries, size_t index, unsigned worker)
{
    (void)worker;
    Binary *binary = ((Binary **)binaries)[index / 2];
    if (index % 2)
        binary_function_at(binary, 0);
    else
        debug_info_load(&binary->debug_info);
}

static void load_binaries(const CodePlace *places, size_t count, unsigned jobs)
{
    AUTO_VEC VEC(Binary *) binaries = {0};
    SCOPED(map_free) Map seen = {0};
    for (size_t at = 0; at < count; at++) {
        uint32_t fresh = (uint32_t)binaries.count + 1;
        if (map_get_or_put(&seen, (uintptr_t)places[at].binary, fresh) == fresh)
            vec_push(&binaries, places[at].binary);
    }
    parallel_for(2 * binaries.count, jobs, load_binary, binaries.items);
}

static int compare_biggest_first(const void *left, const void *right)
{
    return COMPARE(((const Batch *)right)->count, ((const Batch *)left)->count);
}

/* Also finds the symbols. */
static Grouping group_by_unit(CodePlace *places, size_t count)
{
    Grouping units = {0};
    for (CodePlace *place = places; count--; place++) {
        *place = (CodePlace){
            .binary = place->binary, .address = place->address, .version = place->version};
        place->symbol = place->version
                            ? jit_function_at(place->binary, place->address, place->version)
                            : binary_function_at(place->binary, place->address);
        const Range *unit =
            range_index_find(&debug_info_load(&place->binary->debug_info)->units, place->address);
        if (unit && !(place->symbol && place->symbol->is_stub))
            grouping_add(&units, place, hash_mix((uintptr_t)place->binary) ^ unit->value);
    }
    grouping_finish(&units);
    return units;
}

void addr2line_resolve(CodePlace *places, size_t count, unsigned jobs)
{
    load_binaries(places, count, jobs);
    SCOPED(grouping_free) Grouping units = group_by_unit(places, count);
    vec_sort(&units.batches, compare_biggest_first);
    parallel_for(units.batches.count, jobs, run_unit, units.batches.items);
}

void addr2line_resolve_by(DwarfReader *reader, CodePlace *places, size_t count)
{
    SCOPED(grouping_free) Grouping units = group_by_unit(places, count);
    reader->wants_raw_names = true;
    VEC_EACH (batch, &units.batches)
        resolve_unit(reader, *batch);
    reader->wants_raw_names = false;
}

const char *addr2line_physical_name(const CodePlace *place)
{
    const InlineScope *scope = place->scope;
    while (scope && scope->outer)
        scope = scope->outer;
    const char *declared = scope && *scope->definition->raw ? scope->definition->raw : NULL;
    const Symbol *symbol = place->symbol;
    if (!symbol || (declared && scope->definition->is_mangled))
        return declared;
    /* Among aliases, the one that the lines belong to, unless it is an internal name. */
    for (uint32_t at = 0; declared && at < symbol->aliases; at++)
        if (strcmp(symbol[at].name, declared) == 0 &&
            symbol_name_obscurity(declared) <= symbol_name_obscurity(symbol->name))
            return declared;
    return symbol->name;
}

const char *addr2line_qualified_name(const Definition *definition)
{
    return definition_qualified(definition);
}
