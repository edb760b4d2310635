#include "import/tally/globals.h"

#include "names/describe.h"
#include "symbols/inspector.h"

#include <inttypes.h>

enum {
    DEEPEST_FIELD = 32
};

typedef struct Inspected {
    Binary *binary;
    bool is_thorough;
    DefinitionIndex *definitions;
    Inspector *inspector; /* NULL without debug info */
} Inspected;

static Inspector *inspector_of(Globals *globals, Binary *binary, bool is_thorough)
{
    VEC_EACH (known, &globals->inspected)
        if (known->binary == binary && known->is_thorough == is_thorough)
            return known->inspector;
    DefinitionIndex *definitions =
        is_thorough ? definition_index_new_thorough() : definition_index_new(0);
    vec_push(&globals->inspected,
             (Inspected){binary, is_thorough, definitions, inspector_open(binary, definitions)});
    return vec_last(&globals->inspected).inspector;
}

static bool is_of_library(Type *type)
{
    static const char *const roots[] = {"std::",      "core::",      "alloc::", "parking_lot::",
                                        "lock_api::", "once_cell::", "absl::",  "boost::"};
    AUTO_BUFFER Buffer scope = {0};
    type_spell_scope(&scope, type);
    buffer_add(&scope, "::");
    for (size_t at = 0; at < COUNT_OF(roots); at++)
        if (text_starts_with(buffer_text(&scope), roots[at]))
            return true;
    return false;
}

static const Member *member_at(Type *type, uint64_t offset)
{
    Members members = type_members(type);
    const Member *best = NULL;
    for (const Member *member = members.items; member < members.items + members.count; member++)
        if (offset - member->offset < member->size && (!best || member->size > best->size))
            best = member;
    return best;
}

/* Only the user's own fields: the insides of a mutex or a cell would add nothing. */
static void append_path(Buffer *name, Type *type, uint64_t offset)
{
    for (unsigned depth = 0; type && depth < DEEPEST_FIELD; depth++) {
        if (type->kind == TYPE_ARRAY) {
            type = type_target(type);
            if (!type || !type->size)
                return;
            buffer_format(name, "[%" PRIu64 "]", offset / type->size);
            offset %= type->size;
            continue;
        }
        const Member *member = type->kind == TYPE_RECORD ? member_at(type, offset) : NULL;
        if (!member || (text_starts_with(member->name, "__") && !is_of_library(type)))
            return;
        if (*member->name && !is_of_library(type))
            buffer_format(name, ".%s", member->name);
        offset -= member->offset;
        type = member->type;
    }
}

/* A static variable is known only to its function, so each function on the stack is asked. */
bool globals_append_field(Globals *globals, Global global, uint64_t address, Id stack,
                          bool is_thorough, Buffer *name)
{
    const Profile *profile = globals->profile;
    Inspector *inspector =
        inspector_of(globals, globals->modules->binaries.items[global.module], is_thorough);
    address -= global.bias;
    for (; inspector && stack; stack = profile->stacks.items[stack].parent) {
        const Location *code = &profile->locations.items[profile->stacks.items[stack].location];
        AUTO_VEC RangeVec ranges = {0};
        AUTO_VEC VariableVec variables = {0};
        GlobalVariable variable;
        if (code->module != global.module ||
            !inspector_select(inspector, code->address - (code->kind == LOCATION_RETURN), &ranges))
            continue;
        inspector_variables(inspector, &ranges, false, &variables);
        if (inspector_global(inspector, address, true, &variable)) {
            append_path(name, variable.type, address - variable.address);
            return true;
        }
    }
    return false;
}

static Global find_beside(const Globals *globals, const Mapping *code, uint64_t address)
{
    if (!code || code->module->request.kind != MODULE_USER || !code->module->row)
        return (Global){0};
    Binary *binary = globals->modules->binaries.items[code->module->row];
    uint64_t bias =
        binary ? code->start - binary_address(binary, code->start, code->file_offset) : 0;
    const Symbol *symbol = binary ? binary_data_at(binary, address - bias) : NULL;
    return (Global){symbol && !symbol->size_is_guess ? symbol : NULL, code->module->row, bias};
}

/* Often only code's mappings are recorded. Variables lie above those, and constants either side. */
Global globals_find(const Globals *globals, const UserSpace *space, uint64_t address)
{
    Global found = find_beside(globals, address_space_previous(space->mapped, address), address);
    return found.symbol ? found
                        : find_beside(globals, address_space_next(space->mapped, address), address);
}

void global_append_name(Global global, Buffer *name)
{
    if (!names_demangle(name, global.symbol->name))
        buffer_append(name, global.symbol->name, strcspn(global.symbol->name, "."));
}

void globals_free(Globals *globals)
{
    VEC_EACH (known, &globals->inspected) {
        inspector_close(known->inspector);
        definition_index_free(known->definitions);
    }
    vec_free(&globals->inspected);
}
