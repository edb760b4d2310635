#include "import/collect/wait_objects.h"

#include "names/describe.h"
#include "symbols/inspector.h"

#include <inttypes.h>

enum {
    DEEPEST_FIELD = 32
};

typedef struct Inspected {
    Binary *binary;
    DefinitionIndex *definitions;
    Inspector *inspector; /* NULL without debug info */
} Inspected;

static Inspector *inspector_of(WaitObjects *objects, Binary *binary)
{
    VEC_EACH (known, &objects->inspected)
        if (known->binary == binary)
            return known->inspector;
    DefinitionIndex *definitions = definition_index_new(0);
    vec_push(&objects->inspected,
             (Inspected){binary, definitions, inspector_open(binary, definitions)});
    return vec_last(&objects->inspected).inspector;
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
static bool append_field(WaitObjects *objects, Futex futex, const MappedModule *module,
                         Binary *binary, uint64_t address, Buffer *name)
{
    Inspector *inspector = inspector_of(objects, binary);
    for (size_t at = 0; inspector && at < futex.count; at++) {
        AUTO_VEC RangeVec ranges = {0};
        AUTO_VEC VariableVec variables = {0};
        GlobalVariable global;
        if (futex.sites[at]->module != module ||
            !inspector_select(inspector, futex.sites[at]->address - 1, &ranges))
            continue;
        inspector_variables(inspector, &ranges, false, &variables);
        if (inspector_global(inspector, address, true, &global)) {
            append_path(name, global.type, address - global.address);
            return true;
        }
    }
    return false;
}

/* A file's variables lie above its code, and only code's mappings are recorded. */
static const Mapping *code_below(const UserSpace *space, uint64_t address)
{
    const Mapping *last = NULL;
    for (const Mapping *mapping = address_space_next(space->mapped, 0);
         mapping && mapping->start <= address;
         mapping = address_space_next(space->mapped, mapping->end))
        if (mapping->module->request.kind == MODULE_USER)
            last = mapping;
    return last;
}

static void name_global(WaitObjects *objects, Futex futex, Buffer *name)
{
    enum {
        LARGEST_LOCK = 56
    };
    const Mapping *code = code_below(futex.space, futex.address);
    Binary *binary = code ? modules_binary(objects->modules, code->module) : NULL;
    if (!binary)
        return;
    uint64_t address = futex.address - code->start +
                       modules_address(objects->modules, code->module, code, code->start);
    const Symbol *symbol = binary_data_at(binary, address);
    if (!symbol || symbol->size_is_guess)
        return;
    if (!names_demangle(name, symbol->name))
        buffer_append(name, symbol->name, strcspn(symbol->name, "."));
    if (!append_field(objects, futex, code->module, binary, address, name) &&
        symbol->end - symbol->start > LARGEST_LOCK)
        buffer_format(name, "+%" PRIu64, address - symbol->start);
}

Id wait_objects_row(WaitObjects *objects, Futex futex)
{
    /* Processes that share memory since a fork have it at the same address. */
    uint64_t key[] = {futex.address, futex.is_shared ? 0 : futex.process};
    Id *row = row_index_slot(&objects->rows, key, sizeof key);
    if (*row)
        return *row;
    Profile *profile = objects->profile;
    AUTO_BUFFER Buffer name = {0};
    name_global(objects, futex, &name);
    WaitObject object = {futex.process, (uint32_t)objects->rows.ids.count, futex.address,
                         profile_text(profile, buffer_text(&name))};
    return *row = table_add(&profile->wait_objects, object);
}

void wait_objects_free(WaitObjects *objects)
{
    VEC_EACH (known, &objects->inspected) {
        inspector_close(known->inspector);
        definition_index_free(known->definitions);
    }
    vec_free(&objects->inspected);
    row_index_free(&objects->rows);
}
