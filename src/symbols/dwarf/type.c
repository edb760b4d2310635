#include "symbols/dwarf/type.h"

#include "symbols/dwarf/die.h"
#include "symbols/dwarf/type_table.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

enum {
    DERIVATION_LIMIT = 16, /* pointers to arrays of pointers... */
    SCOPE_LIMIT = 32
};

static bool is_derived(const Type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_POINTER;
}

bool type_equals(Type *left, Type *right)
{
    for (unsigned depth = 0; depth < DERIVATION_LIMIT && left != right; depth++) {
        if (!left || !right || left->kind != right->kind || left->size != right->size)
            return false;
        if (!is_derived(left))
            return (*left->name || left->kind == TYPE_OPAQUE) && !strcmp(left->name, right->name);
        left = type_target(left);
        right = type_target(right);
    }
    return left == right;
}

static void spell(Buffer *out, Type *type, unsigned depth)
{
    if (!type || depth > DERIVATION_LIMIT) {
        buffer_add(out, "void");
    } else if (*type->name || !is_derived(type)) {
        buffer_add(out, *type->name ? type->name : "{unnamed type}");
    } else {
        Type *target = type_target(type);
        spell(out, target, depth + 1);
        if (type->kind == TYPE_POINTER)
            buffer_add(out, out->data[out->length - 1] == '*' ? "*" : " *");
        else if (target && target->size && type->size)
            buffer_format(out, "[%" PRIu64 "]", type->size / target->size);
        else
            buffer_add(out, "[]");
    }
}

void type_spell(Buffer *out, Type *type)
{
    spell(out, type, 0);
}

Type *type_target(Type *type)
{
    type_table_expand(type);
    return type->target;
}

Members type_members(Type *type)
{
    type_table_expand(type);
    return type->members;
}

void type_spell_scope(Buffer *out, Type *type)
{
    if (type->kind != TYPE_RECORD || !type->table)
        return;
    const char *names[SCOPE_LIMIT];
    size_t count = 0;
    Dwarf_Die die, scope;
    Dwarf_Attribute attribute;
    if (!die_referred_to(die_attribute(type->entry, DW_AT_specification, &attribute), &die))
        die = *(Dwarf_Die *)type->entry;
    for (; count < SCOPE_LIMIT && dwarf_reader_scope(type->table->reader, &die, &scope);
         die = scope)
        names[count++] = die_name(&scope);
    while (count--)
        buffer_format(out, "%s%s", *names[count] ? names[count] : "(anonymous)", count ? "::" : "");
}
