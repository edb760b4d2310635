#include "symbols/dwarf/scope_tree.h"

#include "symbols/dwarf/die.h"

#include <dwarf.h>

enum {
    MAX_SCOPE_DEPTH = 1024,
    CACHE_LINE = 64,
    READ_AHEAD = 2048
};

static uint64_t offset_in(const Dwarf_Die *unit, const void *address)
{
    return (uint64_t)((const uint8_t *)address - (const uint8_t *)unit->addr);
}

void scope_tree_add_ranges(RangeIndex *index, Dwarf_Die *die, uint64_t offset, uint64_t code_start)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start >= code_start)
            range_index_add(index, (Range){start, end, .value = offset, .rank = ~offset});
}

static void add_if_code(const ScopeTree *tree, RangeIndex *index, const DieWalk *walk)
{
    Dwarf_Die die = die_walk_die(walk);
    if (walk->shape->is_code)
        scope_tree_add_ranges(index, &die, offset_in(&walk->unit, die.addr), tree->code_start);
}

/* The walk's hops are too uneven for the processor to foresee. Returns how far it has asked. */
static const uint8_t *read_ahead(const DieWalk *walk, const uint8_t *asked)
{
    if (walk->rest.left < READ_AHEAD + CACHE_LINE)
        return asked;
    for (asked = MAX(asked, walk->address); asked < walk->address + READ_AHEAD; asked += CACHE_LINE)
        __builtin_prefetch(asked);
    return asked;
}

static void walk_namespaces(ScopeTree *tree, Dwarf_Die *unit)
{
    if (!once_begin(&tree->walked))
        return;
    AUTO_VEC U32Vec open = {0}; /* members that may have more children, by depth */
    SCOPED(die_walk_close) DieWalk walk = die_walk_open(unit);
    const uint8_t *asked = unit->addr;
    for (bool descend = true; die_walk_next(&walk, descend);) {
        asked = read_ahead(&walk, asked);
        uint64_t offset = offset_in(unit, walk.address);
        for (; open.count && open.count >= walk.depth; open.count--)
            tree->ends.items[vec_last(&open)] = offset;
        add_if_code(tree, &tree->functions, &walk);
        if (walk.shape->has_children) {
            vec_push(&tree->parents, open.count ? vec_last(&open) + 1 : 0);
            vec_push(&open, (uint32_t)tree->members.count);
            vec_push(&tree->members, offset);
            vec_push(&tree->ends, UINT64_MAX);
        }
        descend = walk.shape->tag == DW_TAG_namespace || walk.shape->tag == DW_TAG_module;
    }
    range_index_finish(&tree->functions);
    once_end(&tree->walked);
}

static const RangeIndex *all_functions(ScopeTree *tree, Dwarf_Die *unit)
{
    if (once_begin(&tree->walked_fully)) {
        SCOPED(die_walk_close) DieWalk walk = die_walk_open(unit);
        while (die_walk_next(&walk, true))
            add_if_code(tree, &tree->all_functions, &walk);
        range_index_finish(&tree->all_functions);
        once_end(&tree->walked_fully);
    }
    return &tree->all_functions;
}

const uint8_t *scope_tree_function(ScopeTree *tree, Dwarf_Die *unit, uint64_t address)
{
    walk_namespaces(tree, unit);
    const Range *range = range_index_find(&tree->functions, address);
    if (!range)
        range = range_index_find(all_functions(tree, unit), address);
    return range ? (const uint8_t *)unit->addr + range->value : NULL;
}

/* Moves `scope`, which holds `die`, inwards to the nearest one that is not a mere block. */
static void narrow_scope(Dwarf_Die *scope, const Dwarf_Die *die)
{
    Dwarf_Die holder = *scope, next;
    for (size_t depth = 0; depth < MAX_SCOPE_DEPTH && dwarf_child(&holder, &next) == 0; depth++) {
        do
            holder = next;
        while (holder.addr < die->addr && dwarf_siblingof(&holder, &next) == 0 &&
               next.addr <= die->addr);
        if (holder.addr >= die->addr)
            return;
        if (dwarf_tag(&holder) != DW_TAG_lexical_block)
            *scope = holder;
    }
}

bool scope_tree_scope(ScopeTree *tree, Dwarf_Die *unit, const Dwarf_Die *die, Dwarf_Die *scope)
{
    walk_namespaces(tree, unit);
    uint64_t offset = offset_in(unit, die->addr);
    size_t number = first_at_least(tree->members.items, tree->members.count, offset);
    while (number && tree->ends.items[number - 1] <= offset)
        number = tree->parents.items[number - 1];
    if (!number ||
        !die_at(unit, (const uint8_t *)unit->addr + tree->members.items[number - 1], scope))
        return false;
    if (dwarf_tag(scope) != DW_TAG_namespace)
        narrow_scope(scope, die);
    return true;
}

void scope_tree_free(ScopeTree *tree)
{
    vec_free(&tree->functions);
    vec_free(&tree->members);
    vec_free(&tree->parents);
    vec_free(&tree->ends);
    vec_free(&tree->all_functions);
}
