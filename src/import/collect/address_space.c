#include "import/collect/address_space.h"

#include "base/map.h"

/* A persistent treap, ordered by start address. */
struct AddressSpace {
    Mapping mapping;
    const AddressSpace *lower, *higher;
    uint64_t priority;
};

static AddressSpace *copy_node(Arena *arena, const AddressSpace *node)
{
    AddressSpace *copy = arena_alloc(arena, sizeof *copy);
    *copy = *node;
    return copy;
}

/* Priorities come from where a node happens to lie, so no recording can unbalance the tree. */
static const AddressSpace *new_node(Arena *arena, Mapping mapping)
{
    AddressSpace *node = copy_node(arena, &(AddressSpace){.mapping = mapping});
    node->priority = hash_mix((uintptr_t)node);
    return node;
}

/* The mappings that end at or before the address. */
static const AddressSpace *all_below(Arena *arena, const AddressSpace *node, uint64_t address)
{
    while (node && node->mapping.end > address)
        node = node->lower;
    const AddressSpace *higher = node ? all_below(arena, node->higher, address) : NULL;
    if (!node || higher == node->higher)
        return node;
    AddressSpace *copy = copy_node(arena, node);
    copy->higher = higher;
    return copy;
}

/* The mappings that start at or after the address. */
static const AddressSpace *all_above(Arena *arena, const AddressSpace *node, uint64_t address)
{
    while (node && node->mapping.start < address)
        node = node->higher;
    const AddressSpace *lower = node ? all_above(arena, node->lower, address) : NULL;
    if (!node || lower == node->lower)
        return node;
    AddressSpace *copy = copy_node(arena, node);
    copy->lower = lower;
    return copy;
}

static const AddressSpace *join(Arena *arena, const AddressSpace *low, const AddressSpace *high)
{
    if (!low || !high)
        return low ? low : high;
    bool low_on_top = low->priority > high->priority;
    AddressSpace *top = copy_node(arena, low_on_top ? low : high);
    if (low_on_top)
        top->higher = join(arena, low->higher, high);
    else
        top->lower = join(arena, low, high->lower);
    return top;
}

static bool already_holds(const Mapping *old, const Mapping *new)
{
    return old && old->module == new->module && old->end >= new->end &&
           old->is_mutable >= new->is_mutable &&
           old->file_offset - old->start == new->file_offset - new->start;
}

const AddressSpace *address_space_map(Arena *arena, const AddressSpace *space, Mapping mapping)
{
    const Mapping *first = address_space_find(space, mapping.start);
    if (mapping.end <= mapping.start || already_holds(first, &mapping))
        return space;
    const Mapping *last = address_space_find(space, mapping.end - 1);

    const AddressSpace *middle = new_node(arena, mapping);
    if (first && first->start < mapping.start) {
        Mapping head = *first;
        head.end = mapping.start;
        middle = join(arena, new_node(arena, head), middle);
    }
    if (last && last->end > mapping.end) {
        Mapping tail = *last;
        tail.file_offset += mapping.end - tail.start;
        tail.start = mapping.end;
        middle = join(arena, middle, new_node(arena, tail));
    }
    return join(arena, join(arena, all_below(arena, space, mapping.start), middle),
                all_above(arena, space, mapping.end));
}

/* A node that has moved is its own `higher`, and its `lower` says where it went. */
const AddressSpace *address_space_move(Arena *arena, const AddressSpace *space,
                                       void (*visit)(Arena *arena, Mapping *mapping))
{
    if (!space || space->higher == space)
        return space ? space->lower : NULL;
    AddressSpace *copy = copy_node(arena, space), *old = (AddressSpace *)space;
    visit(arena, &copy->mapping);
    copy->lower = address_space_move(arena, space->lower, visit);
    copy->higher = address_space_move(arena, space->higher, visit);
    old->higher = old;
    return old->lower = copy;
}

const Mapping *address_space_find(const AddressSpace *space, uint64_t address)
{
    while (space && (address < space->mapping.start || address >= space->mapping.end))
        space = address < space->mapping.start ? space->lower : space->higher;
    return space ? &space->mapping : NULL;
}

const Mapping *address_space_next(const AddressSpace *space, uint64_t address)
{
    const Mapping *next = NULL;
    for (; space; space = address < space->mapping.end ? space->lower : space->higher)
        if (address < space->mapping.end)
            next = &space->mapping;
    return next;
}

const Mapping *address_space_previous(const AddressSpace *space, uint64_t address)
{
    const Mapping *previous = NULL;
    for (; space; space = address < space->mapping.start ? space->lower : space->higher)
        if (address >= space->mapping.start)
            previous = &space->mapping;
    return previous;
}
