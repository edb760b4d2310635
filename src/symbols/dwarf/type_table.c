#include "symbols/dwarf/type_table.h"

#include "base/text.h"
#include "symbols/dwarf/die.h"

#include <dwarf.h>
#include <string.h>

enum {
    ALIAS_LIMIT = 64,
    ARRAY_NESTING_LIMIT = 16
};

/* Sizes and offsets past this are damage, and leaving them out keeps sums from overflowing. */
static const uint64_t SIZE_LIMIT = (uint64_t)1 << 40;

typedef VEC(Member) MemberVec;

static bool referenced(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return die_referred_to(die_attribute(die, name, &attribute), target);
}

static bool number_of(Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    if (dwarf_formudata(dwarf_attr(die, name, &attribute), &value) != 0 || value > SIZE_LIMIT)
        return false;
    *number = value;
    return true;
}

static bool is_alias(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static TypeKind kind_of(int tag)
{
    switch (tag) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_ptr_to_member_type:
        return TYPE_SCALAR;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return TYPE_POINTER;
    case DW_TAG_array_type:
        return TYPE_ARRAY;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return TYPE_RECORD;
    default:
        return TYPE_OPAQUE;
    }
}

/* Elements in all dimensions; 0 if a bound is missing or only known at run time. */
static uint64_t element_count(Dwarf_Die *array, uint64_t *last)
{
    uint64_t total = 1, count;
    Dwarf_Die range;
    if (dwarf_child(array, &range) != 0)
        return 0;
    do {
        if (number_of(&range, DW_AT_upper_bound, &count))
            count++;
        else if (!number_of(&range, DW_AT_count, &count))
            return 0;
        if (__builtin_mul_overflow(total, count, &total))
            return 0;
        *last = count;
    } while (dwarf_siblingof(&range, &range) == 0);
    return total;
}

static Type *type_of(TypeTable *table, Dwarf_Die *owner, unsigned depth);

static void size_array(Type *type, Dwarf_Die *die, unsigned depth)
{
    type->expanded = true;
    type->target = depth < ARRAY_NESTING_LIMIT ? type_of(type->table, die, depth + 1) : NULL;
    uint64_t last = 0, count = element_count(die, &last);
    if (!type->target || !type->target->size)
        type->kind = TYPE_OPAQUE;
    else if (__builtin_mul_overflow(count, type->target->size, &type->size) ||
             type->size > SIZE_LIMIT)
        type->size = 0;
    else if (last < count)
        type->row_size = last * type->target->size;
}

static Type *read_type(TypeTable *table, Dwarf_Die *die, const char *alias, unsigned depth)
{
    Type *type = arena_alloc(&table->storage, sizeof *type);
    *type = (Type){.kind = kind_of(dwarf_tag(die)), .name = die_name(die)};
    type->table = table;
    type->is_reference =
        type->kind == TYPE_POINTER && (dwarf_tag(die) != DW_TAG_pointer_type || *type->name == '&');
    if (!*type->name && type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY)
        type->name = alias;
    Dwarf_Die definition = *die;
    if (type->kind == TYPE_RECORD && dwarf_hasattr(die, DW_AT_declaration) &&
        !definition_index_type(table->definitions, table->reader, die, &definition))
        type->kind = TYPE_OPAQUE;
    type->entry = arena_copy(&table->storage, &definition, sizeof definition);
    if (type->kind == TYPE_ARRAY)
        size_array(type, die, depth);
    else if (type->kind == TYPE_POINTER)
        type->size = sizeof(uint64_t);
    else if (type->kind != TYPE_OPAQUE)
        number_of(&definition, DW_AT_byte_size, &type->size);
    return type;
}

static Type *type_of(TypeTable *table, Dwarf_Die *owner, unsigned depth)
{
    Dwarf_Die die;
    if (!referenced(owner, DW_AT_type, &die))
        return NULL;
    uint32_t number = map_get(&table->numbers, (uintptr_t)die.addr);
    if (number)
        return table->types.items[number - 1];

    /* A type without a name takes that of the nearest typedef, and is then kept under it. */
    void *first = die.addr, *named = die.addr;
    const char *alias = "";
    for (unsigned steps = 0; is_alias(dwarf_tag(&die)); steps++) {
        if (dwarf_tag(&die) == DW_TAG_typedef) {
            alias = die_name(&die);
            named = die.addr;
        }
        if (steps == ALIAS_LIMIT || !referenced(&die, DW_AT_type, &die))
            return NULL;
    }
    Dwarf_Die in_type_unit;
    if (dwarf_hasattr(&die, DW_AT_signature) && referenced(&die, DW_AT_signature, &in_type_unit))
        die = in_type_unit;
    void *key = *alias && !*die_name(&die) ? named : die.addr;
    number = map_get(&table->numbers, (uintptr_t)key);
    if (!number) {
        Type *type = read_type(table, &die, alias, depth);
        vec_push(&table->types, type);
        number = (uint32_t)table->types.count;
        map_put(&table->numbers, (uintptr_t)key, number);
    }
    map_put(&table->numbers, (uintptr_t)first, number);
    return table->types.items[number - 1];
}

Type *type_table_type_of(TypeTable *table, Dwarf_Die *die)
{
    return type_of(table, die, 0);
}

/* False for a virtual base, whose place is only known at run time. */
static bool member_offset(Dwarf_Die *die, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
        number_of(die, DW_AT_data_member_location, offset))
        return true;
    if (dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
        operations->atom != DW_OP_plus_uconst || operations->number > SIZE_LIMIT)
        return false;
    *offset = operations->number;
    return true;
}

/* Narrows a member to the bytes that hold its bits. Both architectures are little-endian. */
static void place_bits(Dwarf_Die *die, Member *member, uint64_t bits)
{
    uint64_t first = member->offset * 8, from_top, unit = member->size;
    if (number_of(die, DW_AT_bit_offset, &from_top)) {
        number_of(die, DW_AT_byte_size, &unit);
        first += unit * 8 - MIN(from_top + bits, unit * 8);
    } else {
        number_of(die, DW_AT_data_bit_offset, &first);
    }
    member->bits = (uint32_t)bits;
    member->offset = first / 8;
    member->size = (first % 8 + bits + 7) / 8;
}

static void add_member(TypeTable *table, Dwarf_Die *die, MemberKind kind, MemberVec *members)
{
    Member member = {.name = kind == MEMBER_TAG ? "<tag>" : die_name(die), .kind = kind};
    bool is_static = dwarf_hasattr(die, DW_AT_declaration);
    if (is_static || members->count == LIMIT_TYPE_MEMBERS || !member_offset(die, &member.offset))
        return;
    member.type = type_table_type_of(table, die);
    if (!member.type)
        return;
    member.size = member.type->size;
    if (strncmp(member.name, "__", 2) == 0 && member.name[2] >= '0' && member.name[2] <= '9')
        member.name += 2; /* Rust's tuple fields */
    Dwarf_Die declared;
    if (referenced(die, DW_AT_type, &declared) && dwarf_tag(&declared) == DW_TAG_typedef)
        member.alias = *die_name(&declared) ? die_name(&declared) : NULL;
    uint64_t bits;
    if (number_of(die, DW_AT_bit_size, &bits) && bits)
        place_bits(die, &member, bits);

    /* Rust reorders fields. Equal offsets keep their order. */
    vec_push(members, member);
    Member *slot = &vec_last(members);
    for (; slot > members->items && slot[-1].offset > member.offset; slot--)
        *slot = slot[-1];
    *slot = member;
}

static bool is_main_parameter(const char *name)
{
    return strcmp(name, "T") == 0 || strcmp(name, "_Tp") == 0;
}

/* The nodes of libstdc++'s containers declare bytes where they keep their value. */
static void reveal_value(Type *type, MemberVec *members)
{
    if (members->count == 1 && type->target && type->target->size == type->size &&
        (text_starts_with(type->name, "__aligned_membuf<") ||
         text_starts_with(type->name, "__aligned_buffer<")))
        members->items[0] = (Member){"", .type = type->target, .size = type->size};
}

/* A Rust enum nests its members in a variant part, and those of each variant one level deeper. */
static void read_members(Type *type, Dwarf_Die *parent, unsigned depth, MemberVec *members)
{
    Dwarf_Die die;
    if (dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_member)
            add_member(type->table, &die, depth == 1 ? MEMBER_TAG : MEMBER_FIELD, members);
        else if (tag == DW_TAG_inheritance)
            add_member(type->table, &die, MEMBER_BASE, members);
        else if (depth < 2 && tag == (depth ? DW_TAG_variant : DW_TAG_variant_part))
            read_members(type, &die, depth + 1, members);
        else if (tag == DW_TAG_template_type_parameter && is_main_parameter(die_name(&die)))
            type->target = type_table_type_of(type->table, &die);
    } while (dwarf_siblingof(&die, &die) == 0);
}

void type_table_expand(Type *type)
{
    if (type->expanded || !type->table)
        return;
    type->expanded = true;
    if (type->kind == TYPE_POINTER) {
        type->target = type_table_type_of(type->table, type->entry);
    } else if (type->kind == TYPE_RECORD) {
        AUTO_VEC MemberVec members = {0};
        read_members(type, type->entry, 0, &members);
        reveal_value(type, &members);
        if (members.count)
            type->members = (Members){
                arena_copy(&type->table->storage, members.items, members.count * sizeof(Member)),
                members.count};
    }
}

void type_table_free(TypeTable *table)
{
    map_free(&table->numbers);
    vec_free(&table->types);
    arena_free(&table->storage);
}
