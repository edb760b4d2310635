/* Where a unit's functions and scopes are. libdw can neither find a function by address nor a
 * DIE's parent without walking the unit, so it is walked once and the answers are shared. */
#include "base/memory.h"
#include "binary/debug_info.h"
#include "binary/die_shape.h"

#include <dwarf.h>

enum {
    MAX_SCOPE_DEPTH = 1024,
    CACHE_LINE = 64,
    READ_AHEAD = 2048
};

struct Outline {
    /* Nearly all functions are at the top or in namespaces. Offsets count from the unit's DIE. */
    Once walked;
    RangeIndex functions;
    U64Vec members; /* the DIEs found there that have children, in order */
    U32Vec parents; /* for each, the position of its namespace among them, plus 1 */
    U64Vec ends;    /* for each, an offset past its children and before any later DIE's */

    /* The rest are inside classes or other functions, and are sought only after a miss. */
    Once walked_fully;
    RangeIndex all_functions;
};

DieWalk die_walk_from(Dwarf_Die *root)
{
    DieWalk walk = {.die = *root, .unit_end = root->addr};
    Dwarf_Off offset = dwarf_dieoffset(root), next;
    Dwarf_Half version;
    uint8_t type;
    uint64_t signature;
    if (dwarf_cu_info(root->cu, &version, &type, NULL, NULL, NULL, NULL, NULL) != 0)
        return walk;
    bool is_in_debug_types = version < 5 && (type == DW_UT_type || type == DW_UT_split_type);
    if (dwarf_next_unit(dwarf_cu_getdwarf(root->cu), offset - dwarf_cuoffset(root), &next, NULL,
                        NULL, NULL, NULL, NULL, is_in_debug_types ? &signature : NULL, NULL) == 0)
        walk.unit_end += next - offset;
    return walk;
}

/* Goes to the first DIE from `at` on, past the zeros that end lists of children. */
static bool resume_walk(DieWalk *walk, const uint8_t *at)
{
    for (; at < walk->unit_end && !*at; at++)
        if (--walk->depth == 0)
            return false;
    walk->die = (Dwarf_Die){.addr = (void *)at, .cu = walk->die.cu};
    return at < walk->unit_end;
}

bool die_walk_next(DieWalk *walk, bool descend)
{
    Dwarf_Die next;
    if (descend && dwarf_child(&walk->die, &next) == 0) {
        walk->die = next;
        walk->depth++;
        return true;
    }
    int status = walk->depth ? dwarf_siblingof(&walk->die, &next) : -1;
    /* After a last child libdw gives the address of the zero that ends the list. */
    return status >= 0 && next.addr && resume_walk(walk, next.addr);
}

static uint64_t offset_in(const Dwarf_Die *unit, const Dwarf_Die *die)
{
    return (uint64_t)((const uint8_t *)die->addr - (const uint8_t *)unit->addr);
}

static Dwarf_Die die_at(const Dwarf_Die *unit, uint64_t offset)
{
    return (Dwarf_Die){.addr = (uint8_t *)unit->addr + offset, .cu = unit->cu};
}

static void add_function(const DebugInfo *info, RangeIndex *index, Dwarf_Die *die, uint64_t offset)
{
    debug_info_add_ranges(info, die, index, (Range){.value = offset, .rank = ~offset});
}

/* The walk's hops are too uneven for the processor to foresee. Returns how far it has asked. */
static const uint8_t *read_ahead(const DieWalk *walk, const uint8_t *asked)
{
    const uint8_t *here = walk->die.addr;
    if (walk->unit_end - here < READ_AHEAD + CACHE_LINE)
        return asked;
    for (asked = MAX(asked, here); asked < here + READ_AHEAD; asked += CACHE_LINE)
        __builtin_prefetch(asked);
    return asked;
}

static void walk_namespaces(const DebugInfo *info, Outline *outline, Dwarf_Die *unit)
{
    AUTO_VEC U32Vec open = {0}; /* members that may have more children, by depth */
    DieWalk walk = die_walk_from(unit);
    const uint8_t *asked = unit->addr;
    DieShapes shapes;
    die_shapes_init(&shapes, unit);
    for (bool more = die_walk_next(&walk, true); more;) {
        asked = read_ahead(&walk, asked);
        uint64_t offset = offset_in(unit, &walk.die);
        for (; open.count && open.count >= walk.depth; open.count--)
            outline->ends.items[vec_last(&open)] = offset;
        DieShape shape = die_shape(&shapes, &walk.die);
        if (shape.is_code)
            add_function(info, &outline->functions, &walk.die, offset);
        if (shape.has_children) {
            vec_push(&outline->parents, open.count ? vec_last(&open) + 1 : 0);
            vec_push(&open, (uint32_t)outline->members.count);
            vec_push(&outline->members, offset);
            vec_push(&outline->ends, UINT64_MAX);
        }
        bool descend = shape.tag == DW_TAG_namespace || shape.tag == DW_TAG_module;
        const uint8_t *next = descend ? NULL : die_shape_skip(&shapes, shape, &walk.die);
        more = next ? resume_walk(&walk, next) : die_walk_next(&walk, descend);
    }
    range_index_finish(&outline->functions);
}

Outline *outline_new(void)
{
    return NEW(Outline);
}

Outline *outline_of(const DwarfReader *reader, Dwarf_Die *unit)
{
    Outline *outline = dwarf_reader_shared_unit(reader, unit)->outline;
    if (once_begin(&outline->walked)) {
        walk_namespaces(reader->info, outline, unit);
        once_end(&outline->walked);
    }
    return outline;
}

static const RangeIndex *all_functions(const DebugInfo *info, Outline *outline, Dwarf_Die *unit)
{
    if (once_begin(&outline->walked_fully)) {
        DieWalk walk = die_walk_from(unit);
        DieShapes shapes;
        die_shapes_init(&shapes, unit);
        while (die_walk_next(&walk, true))
            if (die_shape(&shapes, &walk.die).is_code)
                add_function(info, &outline->all_functions, &walk.die, offset_in(unit, &walk.die));
        range_index_finish(&outline->all_functions);
        once_end(&outline->walked_fully);
    }
    return &outline->all_functions;
}

bool outline_function(const DwarfReader *reader, Outline *outline, Dwarf_Die *unit,
                      uint64_t address, Dwarf_Die *function)
{
    const Range *range = range_index_find(&outline->functions, address);
    if (!range)
        range = range_index_find(all_functions(reader->info, outline, unit), address);
    if (range)
        *function = die_at(unit, range->value);
    return range;
}

bool dwarf_reader_function(DwarfReader *reader, uint64_t address, Dwarf_Die *function)
{
    Dwarf_Die unit;
    return dwarf_reader_unit(reader, address, &unit) &&
           outline_function(reader, outline_of(reader, &unit), &unit, address, function);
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

bool dwarf_reader_scope(DwarfReader *reader, Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die unit, inner = *die;
    if (!dwarf_diecu(&inner, &unit, NULL, NULL))
        return false;
    const Outline *outline = outline_of(reader, &unit);
    uint64_t offset = offset_in(&unit, &inner);
    size_t number = first_at_least(outline->members.items, outline->members.count, offset);
    while (number && outline->ends.items[number - 1] <= offset)
        number = outline->parents.items[number - 1];
    if (!number)
        return false;
    *scope = die_at(&unit, outline->members.items[number - 1]);
    if (dwarf_tag(scope) != DW_TAG_namespace)
        narrow_scope(scope, &inner);
    return true;
}

void outline_free(Outline *outline)
{
    vec_free(&outline->functions);
    vec_free(&outline->members);
    vec_free(&outline->parents);
    vec_free(&outline->ends);
    vec_free(&outline->all_functions);
    free(outline);
}
