#include "import/dataflow/type_layout.h"

#include "import/dataflow/field.h"

enum {
    MOST_LEVELS = 3,
    MOST_NESTED_ROWS = 128,
    MOST_ROWS = 2 * LIMIT_TYPE_MEMBERS
};

typedef struct {
    const Member *member;
    uint64_t offset;
    uint32_t depth;
} Row;

typedef VEC(Row) RowVec;

/* Inherited members count as the type's own, so a base class takes none of the `levels`. */
static void list_members(RowVec *rows, Type *type, uint64_t start, uint32_t depth, unsigned levels,
                         size_t limit)
{
    Members members = type_members(type);
    for (size_t at = 0; at < members.count && rows->count <= limit; at++) {
        const Member *member = &members.items[at];
        bool is_own = member->kind == MEMBER_BASE || !*member->name;
        bool is_record = member->type->kind == TYPE_RECORD;
        bool is_empty = is_record && member->size <= 1 && !type_members(member->type).count;
        if (is_empty && (is_own || !member->size))
            continue;
        vec_push(rows, (Row){member, start + member->offset, depth});
        if (is_record && (is_own || levels > 1) && depth + 1 < LIMIT_FIELD_DEPTH &&
            !field_is_wrapper(member->type))
            list_members(rows, member->type, start + member->offset, depth + 1, levels - !is_own,
                         limit);
    }
}

TypeFieldVec layout_describe(Type *type, Arena *arena)
{
    AUTO_VEC RowVec rows = {0};
    for (unsigned levels = MOST_LEVELS; levels > 0; levels--) {
        rows.count = 0;
        list_members(&rows, type, 0, 0, levels, levels > 1 ? MOST_NESTED_ROWS : MOST_ROWS);
        if (rows.count <= MOST_NESTED_ROWS)
            break;
    }
    TypeFieldVec fields = {0};
    AUTO_BUFFER Buffer spelling = {0};
    VEC_EACH (row, &rows) {
        const Member *member = row->member;
        const char *type_name = member->alias ? member->alias : member->type->name;
        if (!*type_name) {
            buffer_truncate(&spelling, 0);
            type_spell(&spelling, member->type);
            type_name = arena_string(arena, spelling.data);
        }
        const char *name = member->kind == MEMBER_BASE ? "<base>" : member->name;
        vec_push(&fields, (TypeField){*name ? name : "<unnamed>", type_name, row->offset,
                                      member->size, row->depth, member->bits});
    }
    return fields;
}
