#include "names/groups.h"

#include "base/memory.h"
#include "names/describe.h"
#include "names/types.h"

static bool is_generic(const Function *function)
{
    return strchr(function->name, '<');
}

Span function_source_text(const Function *function)
{
    const char *text = is_generic(function) && *function->key ? function->key : function->name;
    return (Span){text, text + names_length_without_suffixes(text)};
}

WrittenAt function_place(const Profile *profile, const Function *function)
{
    const char *file = path_base_name(profile->files.items[function->file].path);
    return (WrittenAt){file, *file ? function->line : 0};
}

/* Lines move between the builds in a merged profile, so they count only where the key leaves room
 * for several definitions. */
static bool line_counts(const Function *function, const NameFacts *facts, const char *file)
{
    bool is_rust = text_ends_with(file, ".rs");
    if (facts->lacks_ordinal || (facts->is_closure && facts->is_bare))
        return true;
    if (is_generic(function))
        return !(is_rust && facts->is_bare); /* line tables give only a line near the definition */
    return !facts->has_parameters && !text_ends_with(file, ".c") && !(is_rust && !facts->is_bare);
}

static void append_identity(Buffer *out, const Profile *profile, const Function *function,
                            const NameFacts *facts, Id module_path)
{
    const char *path = profile->files.items[function->file].path;
    bool with_line = function->line && line_counts(function, facts, path);
    uint32_t numbers[] = {module_path, function->kind, with_line ? function->line : 0};
    buffer_append(out, numbers, sizeof numbers);
    buffer_append(out, function->key, strlen(function->key) + 1);
    /* Units can reach one header by different paths. */
    if (with_line)
        buffer_add(out, path_base_name(path));
    else if (facts->is_bare)
        buffer_add(out, path);
    span_append(out, facts->position);
    /* Only the hash tells two closures of one function apart in a legacy symbol. */
    if (facts->lacks_ordinal && !function->line)
        buffer_append(out, function->raw, names_length_without_suffixes(function->raw));
}

static Id first_with(Interner *identities, U32Vec *firsts, const Buffer *identity, Id id)
{
    bool is_new;
    uint32_t number = interner_add(identities, identity->data, identity->length, &is_new);
    if (is_new)
        vec_push(firsts, id);
    return firsts->items[number - 1];
}

/* The parameters of an instantiation that has no line to tell it from an overload. */
static Span unplaced_parameters(const Function *function)
{
    ParsedName name;
    if (function->line || !is_generic(function) || !text_starts_with(function->raw, "_Z") ||
        !strchr(function->name, '(') || !name_parse(span_of(function->name), &name))
        return (Span){0};
    return name.parts[name.count - 1].parameters;
}

/* Two instantiations that differ only in their parameters prove that a template is overloaded.
 * Its group is then split by parameters. */
static void split_overloads(const Profile *profile, Id *group)
{
    size_t count = profile->functions.count;
    AUTO_FREE Span *parameters = NEW_ARRAY(Span, count);
    AUTO_FREE bool *is_overloaded = NEW_ARRAY(bool, count);
    Interner seen = {0};
    AUTO_VEC U32Vec firsts = {0};
    AUTO_BUFFER Buffer identity = {0};
    EACH_ID (id, &profile->functions) {
        const Function *function = &profile->functions.items[id];
        if (!(parameters[id] = unplaced_parameters(function)).start)
            continue;
        uint64_t before[] = {
            group[id], hash_bytes(function->name, (size_t)(parameters[id].start - function->name))};
        buffer_truncate(&identity, 0);
        buffer_append(&identity, before, sizeof before);
        Id first = first_with(&seen, &firsts, &identity, id);
        is_overloaded[group[id]] |= !span_equal(parameters[first], parameters[id]);
    }
    interner_free(&seen);
    seen = (Interner){0};
    firsts.count = 0;
    EACH_ID (id, &profile->functions) {
        if (!is_overloaded[group[id]])
            continue;
        buffer_truncate(&identity, 0);
        buffer_append(&identity, &group[id], sizeof group[id]);
        type_append(&identity, parameters[id], (TypeDetail){0});
        group[id] = first_with(&seen, &firsts, &identity, id);
    }
    interner_free(&seen);
}

void groups_find(const Profile *profile, const NameFacts *facts, const Id *module_paths, Id *group)
{
    Interner identities = {0};
    AUTO_VEC U32Vec firsts = {0};
    AUTO_BUFFER Buffer identity = {0};
    EACH_ID (id, &profile->functions) {
        const Function *function = &profile->functions.items[id];
        buffer_truncate(&identity, 0);
        append_identity(&identity, profile, function, &facts[id], module_paths[function->module]);
        group[id] = first_with(&identities, &firsts, &identity, id);
    }
    interner_free(&identities);
    split_overloads(profile, group);
}
