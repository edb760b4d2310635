#include "import/function_maker.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "base/os/parallel.h"
#include "names/describe.h"
#include "names/origin.h"

#include <string.h>

enum {
    DESCRIBED_AT_ONCE = 2048,
    DESCRIBED_BY_ONE_THREAD = 64
};

static bool fits(const char *text)
{
    /* Making a text safe can quadruple it. */
    return strnlen(text, LIMIT_NAME_LENGTH / 4) < LIMIT_NAME_LENGTH / 4;
}

Id function_maker_file(FunctionMaker *maker, const char *path)
{
    if (!path)
        return 0;
    Id id = map_get(&maker->files, (uintptr_t)path);
    if (!id && fits(path) && (id = builder_file(maker->builder, path)))
        map_put(&maker->files, (uintptr_t)path, id);
    return id;
}

/* `row` has its module, raw name, file and line; `described` what its names are made from. */
static Id add_function(FunctionMaker *maker, Function row, UndescribedFunction described)
{
    if (!fits(row.raw))
        row.raw = described.raw = arena_copy(&maker->texts, row.raw, LIMIT_NAME_LENGTH / 4);
    Id fresh = (Id)maker->builder->profile->functions.count;
    described.function = builder_function(maker->builder, &row);
    if (described.function == fresh)
        vec_push(&maker->undescribed, described);
    return described.function;
}

static bool is_closure_name(const char *name)
{
    return name[0] == '{' || text_starts_with(name, "operator()");
}

static uint64_t definition_key(Id module, const Definition *definition)
{
    return hash_mix(map_pair(module, 1)) ^ definition->identity;
}

static void observe_place(FunctionMaker *maker, Id module, const CodePlace *place)
{
    BodyPlace reached = {place->file, place->line};
    for (const InlineScope *scope = place->scope; scope; scope = scope->outer) {
        if (!scope->definition->file && reached.line) {
            uint32_t fresh = (uint32_t)maker->bodies.count + 1;
            uint64_t key = definition_key(module, scope->definition);
            uint32_t number = map_get_or_put(&maker->body_numbers, key, fresh);
            if (number == fresh)
                vec_push(&maker->bodies, reached);
            BodyPlace *first = &maker->bodies.items[number - 1];
            if (reached.line < first->line && strcmp(reached.file, first->file) == 0)
                first->line = reached.line;
        }
        reached = (BodyPlace){scope->call_file, scope->call_line};
    }
}

void function_maker_observe(FunctionMaker *maker, const CodePlace *places, const Id *modules,
                            size_t count, unsigned jobs)
{
    /* A closure's first instruction is seldom sampled, and is the best sign of where it begins. */
    AUTO_VEC VEC(CodePlace) starts = {0};
    AUTO_VEC U32Vec start_modules = {0};
    SCOPED(map_free) Map seen = {0};
    for (size_t at = 0; at < count; at++) {
        observe_place(maker, modules[at], &places[at]);
        for (const InlineScope *scope = places[at].scope; scope; scope = scope->outer) {
            uint32_t fresh = (uint32_t)starts.count + 1;
            if (!scope->start || !is_closure_name(scope->definition->raw) ||
                map_get_or_put(&seen, (uintptr_t)scope, fresh) != fresh)
                continue;
            vec_push(&starts, (CodePlace){.binary = places[at].binary, .address = scope->start});
            vec_push(&start_modules, modules[at]);
        }
    }
    addr2line_resolve(starts.items, starts.count, jobs);
    for (size_t at = 0; at < starts.count; at++)
        observe_place(maker, start_modules.items[at], &starts.items[at]);
}

static Id add_defined(FunctionMaker *maker, Id module, const char *raw,
                      const Definition *definition)
{
    BodyPlace place = {definition->file, definition->line};
    uint32_t body = map_get(&maker->body_numbers, definition_key(module, definition));
    if (!place.file && body) {
        place = maker->bodies.items[body - 1];
        /* Copies of other functions must not be set apart by which of their lines were hit. */
        if (!is_closure_name(definition->raw))
            place.line = 0;
    }
    Function row = {.module = module,
                    .raw = raw,
                    .file = function_maker_file(maker, place.file),
                    .line = place.line};
    return add_function(
        maker, row, (UndescribedFunction){0, raw, definition->qualified, place.file, definition});
}

/* Static functions of one name differ by the file that the symbol table gives them. */
static Id add_undefined(FunctionMaker *maker, Id module, const char *raw, const CodePlace *place)
{
    Function row = {.module = module, .raw = raw};
    if (place->symbol->source && binary_has_namesakes(place->binary, raw))
        row.file = function_maker_file(maker, place->symbol->source);
    return add_function(maker, row, (UndescribedFunction){.raw = raw});
}

/* A cold part or a clone is the function that it was made from. */
static const char *without_suffixes(FunctionMaker *maker, Id module, const CodePlace *place,
                                    const char *name)
{
    bool is_jit = maker->builder->profile->modules.items[module].kind == MODULE_JIT;
    if (is_jit || (place->symbol && place->symbol->is_stub))
        return name;
    size_t length = names_length_without_suffixes(name);
    return length && name[length] ? arena_copy(&maker->texts, name, length) : name;
}

Id function_maker_physical(FunctionMaker *maker, Id module, const CodePlace *place)
{
    const InlineScope *scope = place->scope;
    while (scope && scope->outer)
        scope = scope->outer;
    const Definition *definition = scope ? scope->definition : NULL;
    uint64_t key = hash_mix(definition ? definition_key(module, definition) : module) ^
                   (uintptr_t)place->symbol;
    Id id = map_get(&maker->by_symbol, key);
    const char *name = id ? NULL : addr2line_physical_name(place);
    if (!name)
        return id;

    name = without_suffixes(maker, module, place, name);
    if (definition) {
        Id known = map_get(&maker->by_definition, definition_key(module, definition));
        bool is_known = known && !strcmp(maker->builder->profile->functions.items[known].raw, name);
        id = is_known ? known : add_defined(maker, module, name, definition);
        if (!definition->is_mangled)
            map_get_or_put(&maker->by_definition, definition_key(module, definition), id);
    } else {
        id = add_undefined(maker, module, name, place);
    }
    map_put(&maker->by_symbol, key, id);
    return id;
}

Id function_maker_inlined(FunctionMaker *maker, Id module, const Definition *definition)
{
    Id id = map_get(&maker->by_definition, definition_key(module, definition));
    if (!id) {
        const char *raw = *definition->raw ? definition->raw : "[unnamed]";
        id = add_defined(maker, module, raw, definition);
        map_put(&maker->by_definition, definition_key(module, definition), id);
    }
    return id;
}

typedef struct {
    Profile *profile;
    const UndescribedFunction *functions;
    FunctionNames *names;
} Describing;

static void describe_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Describing *work = context;
    const UndescribedFunction *function = &work->functions[index];
    FunctionNames *names = &work->names[index];
    Function *row = &work->profile->functions.items[function->function];
    names_describe(names, function->raw, function->qualified);
    row->origin = names_origin(&work->profile->modules.items[row->module], function->file,
                               buffer_text(&names->name));
}

static void set_text(Profile *profile, const char **text, const Buffer *value)
{
    if (value->length && value->length < LIMIT_NAME_LENGTH && strcmp(*text, value->data) != 0)
        *text = profile_text(profile, value->data);
}

void function_maker_describe(FunctionMaker *maker, unsigned jobs)
{
    Profile *profile = maker->builder->profile;
    size_t total = maker->undescribed.count, room = MIN(total, DESCRIBED_AT_ONCE);
    AUTO_FREE FunctionNames *names = NEW_ARRAY(FunctionNames, room);
    for (size_t first = 0; first < total; first += room) {
        size_t count = MIN(room, total - first);
        Describing work = {profile, maker->undescribed.items + first, names};
        parallel_for(count, count > DESCRIBED_BY_ONE_THREAD ? jobs : 1, describe_one, &work);
        for (size_t at = 0; at < count; at++) {
            UndescribedFunction *function = &maker->undescribed.items[first + at];
            /* Scopes are slow to find, so they are asked for only where demangling failed. */
            if (names[at].wants_qualified && function->definition) {
                function->qualified = addr2line_qualified_name(function->definition);
                describe_one(&work, at, 0);
            }
            Function *row = &profile->functions.items[function->function];
            set_text(profile, &row->name, &names[at].name);
            set_text(profile, &row->debug_name, &names[at].debug_name);
            set_text(profile, &row->key, &names[at].key);
        }
    }
    for (size_t at = 0; at < room; at++)
        function_names_free(&names[at]);
    maker->undescribed.count = 0;
}

void function_maker_free(FunctionMaker *maker)
{
    map_free(&maker->by_definition);
    map_free(&maker->by_symbol);
    map_free(&maker->files);
    map_free(&maker->body_numbers);
    vec_free(&maker->bodies);
    vec_free(&maker->undescribed);
    arena_free(&maker->texts);
}
