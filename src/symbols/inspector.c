#include "symbols/inspector.h"

#include "base/bisect.h"
#include "base/bounds.h"
#include "base/memory.h"
#include "symbols/binary_fields.h"
#include "symbols/dwarf/type_table.h"

#include <dwarf.h>

enum {
    NO_BASE = -2
};

struct Inspector {
    Binary *binary;
    DwarfReader *reader;
    TypeTable types;
    uint64_t address; /* that selected the function */
    Dwarf_Die function;
    VEC(GlobalVariable) statics; /* of that function */
};

Inspector *inspector_open(Binary *binary, DefinitionIndex *definitions)
{
    DwarfReader *reader = dwarf_reader_open(&binary->debug_info, DWARF_UNITS | DWARF_LOCATIONS);
    if (!reader)
        return NULL;
    Inspector *inspector = NEW(Inspector);
    inspector->binary = binary;
    inspector->reader = reader;
    inspector->types = (TypeTable){.reader = reader, .definitions = definitions};
    return inspector;
}

void inspector_close(Inspector *inspector)
{
    if (!inspector)
        return;
    type_table_free(&inspector->types);
    dwarf_reader_close(inspector->reader);
    vec_free(&inspector->statics);
    free(inspector);
}

static int compare_ranges(const void *left, const void *right)
{
    return COMPARE(((const AddressRange *)left)->low, ((const AddressRange *)right)->low);
}

void ranges_normalise(RangeVec *ranges)
{
    vec_sort(ranges, compare_ranges);
    size_t kept = 0;
    VEC_EACH (range, ranges) {
        if (kept && range->low <= ranges->items[kept - 1].high)
            ranges->items[kept - 1].high = MAX(ranges->items[kept - 1].high, range->high);
        else if (range->low < range->high)
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

size_t ranges_search(const RangeVec *ranges, uint64_t address)
{
    return BISECT(at, ranges->count, ranges->items[at].high <= address);
}

bool ranges_overlap(const RangeVec *ranges, AddressRange range)
{
    size_t at = ranges_search(ranges, range.low);
    return range.low < range.high && at < ranges->count && ranges->items[at].low < range.high;
}

static bool ranges_intersect(const RangeVec *few, const RangeVec *many)
{
    VEC_EACH (range, few)
        if (ranges_overlap(many, *range))
            return true;
    return false;
}

static void inspector_die_ranges(Dwarf_Die *die, RangeVec *ranges)
{
    Dwarf_Addr base, low, high;
    ranges->count = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        vec_push(ranges, (AddressRange){low, high});
    ranges_normalise(ranges);
}

bool inspector_select(Inspector *inspector, uint64_t address, RangeVec *ranges)
{
    inspector->statics.count = 0;
    inspector->address = address;
    if (!dwarf_reader_function(inspector->reader, address, &inspector->function))
        return false;
    inspector_die_ranges(&inspector->function, ranges);
    return ranges_overlap(ranges, (AddressRange){address, address + 1});
}

void inspector_resolve(Inspector *inspector, CodePlace *places, size_t count)
{
    addr2line_resolve_by(inspector->reader, places, count);
}

const char *inspector_producer(Inspector *inspector)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(
        dwarf_diecu(&inspector->function, &unit, NULL, NULL), DW_AT_producer, &attribute));
    return producer ? producer : "";
}

typedef struct {
    Inspector *inspector;
    const RangeVec *wanted;
    VariableVec *variables;
    bool with_spills;
    int frame_base; /* a register, BASE_CFA or NO_BASE */
} Search;

static int frame_base_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(function, DW_AT_frame_base, &attribute) ||
        dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1)
        return NO_BASE;
    if (operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_reg31)
        return operations->atom - DW_OP_reg0;
    return operations->atom == DW_OP_call_frame_cfa ? BASE_CFA : NO_BASE;
}

/* Understands a register, or a register plus constants as an address or as a value. */
static bool read_place(const Search *search, const Dwarf_Op *operation, const Dwarf_Op *end,
                       Variable *variable)
{
    if (operation == end)
        return false;
    uint8_t code = operation->atom;
    variable->holding = HELD_IN_MEMORY;
    variable->offset = (int64_t)operation->number;
    if (code >= DW_OP_reg0 && code <= DW_OP_reg31) {
        variable->holding = HELD_IN_REGISTER;
        variable->base = code - DW_OP_reg0;
        variable->offset = 0;
        return operation + 1 == end;
    }
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        variable->base = code - DW_OP_breg0;
    else if (code == DW_OP_fbreg && search->frame_base != NO_BASE)
        variable->base = search->frame_base;
    else
        return false;
    for (operation++; operation < end && operation->atom == DW_OP_plus_uconst; operation++)
        variable->offset = (int64_t)((uint64_t)variable->offset + operation->number);
    if (variable->offset < INT32_MIN || variable->offset > INT32_MAX)
        return false;
    if (operation == end)
        return true;
    variable->holding = HELD_IN_REGISTER;
    return operation + 1 == end && operation->atom == DW_OP_stack_value && code != DW_OP_fbreg;
}

static void add_part(const Search *search, Variable variable, const Dwarf_Op *first,
                     const Dwarf_Op *end)
{
    if (!read_place(search, first, end, &variable))
        return;
    bool may_be_pointer = variable.type->kind != TYPE_SCALAR && variable.part_size == 8;
    if (variable.holding == HELD_IN_MEMORY || may_be_pointer)
        vec_push(search->variables, variable);
}

static void add_parts(const Search *search, Variable variable, const Dwarf_Op *operations,
                      size_t count)
{
    const Dwarf_Op *first = operations, *end = operations + count;
    for (const Dwarf_Op *operation = first; operation < end; operation++) {
        if (operation->atom == DW_OP_bit_piece)
            return;
        if (operation->atom != DW_OP_piece)
            continue;
        if (operation->number > variable.type->size - variable.part_offset)
            return;
        variable.part_size = operation->number;
        add_part(search, variable, first, operation);
        variable.part_offset += variable.part_size;
        first = operation + 1;
    }
    if (first == operations) {
        variable.part_size = variable.type->size;
        add_part(search, variable, first, end);
    }
}

static void add_variable(const Search *search, Dwarf_Die *die, const RangeVec *scope)
{
    Dwarf_Attribute location;
    if (!dwarf_attr(die, DW_AT_location, &location))
        return;
    Variable variable = {.type = type_table_type_of(&search->inspector->types, die)};
    if (!variable.type || !variable.type->size)
        return;
    bool is_list = dwarf_whatform(&location) == DW_FORM_sec_offset ||
                   dwarf_whatform(&location) == DW_FORM_loclistx;
    if (is_list && variable.type->kind == TYPE_SCALAR && !search->with_spills)
        return;
    variable.name = die_name(die);

    Dwarf_Addr base, low, high;
    Dwarf_Op *operations;
    size_t count;
    ptrdiff_t at = 0;
    while ((at = dwarf_getlocations(&location, at, &base, &low, &high, &operations, &count)) > 0) {
        GlobalVariable global = {variable.name, variable.type, 0};
        if (high == (Dwarf_Addr)-1 &&
            definition_fixed_address(&location, operations, count, &global.address)) {
            vec_push(&search->inspector->statics, global);
            continue;
        }
        /* A list has its own ranges, but a single location holds throughout its scope. */
        RangeVec listed = {&(AddressRange){low, high}, 1, 1};
        VEC_EACH (range, high == (Dwarf_Addr)-1 ? scope : &listed) {
            variable.range = *range;
            if (count && ranges_overlap(search->wanted, *range))
                add_parts(search, variable, operations, count);
        }
    }
}

/* Takes the variables within the walk's present DIE. Returns whether another DIE follows those. */
static bool search_scope(const Search *search, DieWalk *walk, const RangeVec *outer)
{
    AUTO_VEC RangeVec own = {0};
    Dwarf_Die die = die_walk_die(walk);
    inspector_die_ranges(&die, &own);
    const RangeVec *scope = own.count || walk->shape->tag != DW_TAG_lexical_block ? &own : outer;
    size_t depth = walk->depth;
    bool goes_on =
        die_walk_next(walk, depth <= LIMIT_INLINE_DEPTH && ranges_intersect(scope, search->wanted));
    while (goes_on && walk->depth > depth) {
        unsigned tag = walk->shape->tag;
        die = die_walk_die(walk);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(search, &die, scope);
        goes_on = tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine
                      ? search_scope(search, walk, scope)
                      : die_walk_next(walk, false);
    }
    return goes_on;
}

void inspector_variables(Inspector *inspector, const RangeVec *wanted, bool with_spills,
                         VariableVec *variables)
{
    Search search = {inspector, wanted, variables, with_spills,
                     frame_base_of(&inspector->function)};
    DieWalk *walk = dwarf_reader_walk(inspector->reader, &inspector->function);
    if (walk->shape)
        search_scope(&search, walk, &(RangeVec){0});
}

Type *inspector_returned(Inspector *inspector, uint64_t address)
{
    /* Folded functions share their code, but not their types. */
    const Symbol *symbol = binary_function_at(inspector->binary, address);
    Dwarf_Die callee;
    if (!symbol || symbol->start != address || symbol->aliases > 1 ||
        !dwarf_reader_same_unit(inspector->reader, address, inspector->address) ||
        !dwarf_reader_function(inspector->reader, address, &callee))
        return NULL;
    return type_table_type_of(&inspector->types, &callee);
}

bool inspector_global(Inspector *inspector, uint64_t address, bool is_worth_a_walk,
                      GlobalVariable *global)
{
    VEC_EACH (own, &inspector->statics) {
        *global = *own;
        if (address - own->address < own->type->size)
            return true;
    }
    /* Most addresses are of constants and jump tables, which need no index. */
    Dwarf_Die die;
    if (!binary_data_at(inspector->binary, address) ||
        !definition_index_variable(inspector->types.definitions, inspector->reader,
                                   &inspector->function, is_worth_a_walk, address, &die,
                                   &global->address))
        return false;
    global->name = die_name(&die);
    global->type = type_table_type_of(&inspector->types, &die);
    return global->type && address - global->address < global->type->size;
}
