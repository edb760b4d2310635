/* Short names for a whole profile: namesakes grow until they differ. */
#include "names/short.h"

#include "base/memory.h"
#include "names/describe.h"
#include "names/groups.h"

/* A group, as its first function, with its name in the style that is being tried. */
typedef struct {
    Id id, module_path;
    const char *text, *raw;
} Namesake;

typedef struct {
    const Profile *profile;
    ShortNames *names;
    const bool *has_instantiations; /* by group */
    Buffer scratch;
} Namer;

static const Function *function_of(const Namer *namer, const Namesake *namesake)
{
    return &namer->profile->functions.items[namesake->id];
}

static int by_text(const void *left, const void *right)
{
    const Namesake *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    order = order ? order : COMPARE(a->module_path, b->module_path);
    order = order ? order : strcmp(a->raw, b->raw);
    return order ? order : COMPARE(a->id, b->id);
}

static size_t run_length(const Namesake *set, size_t count, bool within_module)
{
    size_t length = 1;
    while (length < count && strcmp(set[length].text, set->text) == 0 &&
           (!within_module || set[length].module_path == set->module_path))
        length++;
    return length;
}

static const char *keep_scratch(Namer *namer)
{
    return arena_copy(&namer->names->storage, buffer_text(&namer->scratch), namer->scratch.length);
}

/* A name that was shortened before it came to us has lost what its parts were, so it stays as it
 * is. Its reader repeats it as the debug name, which code without a binary does not otherwise have.
 */
static bool is_given(const Profile *profile, const Function *function)
{
    return *function->debug_name && strcmp(function->debug_name, function->name) == 0 &&
           (!function->module ||
            profile->modules.items[function->module].addressing == ADDRESSING_ABSOLUTE);
}

static NameFacts render(Namer *namer, const Function *function, ShortStyle style)
{
    WrittenAt place = function_place(namer->profile, function);
    buffer_truncate(&namer->scratch, 0);
    if (is_given(namer->profile, function)) {
        buffer_add(&namer->scratch, function->name);
        return (NameFacts){0};
    }
    if (style.details & DETAIL_PARAMETERS) {
        NameFacts facts = shorten(&namer->scratch, span_of(function->name), place, style);
        if (facts.is_parsed)
            return facts;
        buffer_truncate(&namer->scratch, 0);
    }
    return shorten(&namer->scratch, function_source_text(function), place, style);
}

/* Renames the set in this style, if that makes any of its names differ. */
static bool try_style(Namer *namer, Namesake *set, size_t count, ShortStyle style, bool *more_path)
{
    *more_path = render(namer, function_of(namer, set), style).has_more_path;
    size_t length = namer->scratch.length;
    uint64_t first = hash_bytes(buffer_text(&namer->scratch), length);
    bool differs = false;
    for (size_t at = 1; at < count && !differs; at++) {
        *more_path |= render(namer, function_of(namer, &set[at]), style).has_more_path;
        differs = hash_bytes(buffer_text(&namer->scratch), namer->scratch.length) != first;
    }
    for (size_t at = 0; differs && at < count; at++) {
        render(namer, function_of(namer, &set[at]), style);
        set[at].text = keep_scratch(namer);
    }
    return differs;
}

static bool try_detail(Namer *namer, Namesake *set, size_t count, ShortStyle *style,
                       unsigned details)
{
    ShortStyle trial = {style->details | details, style->extra_path};
    bool more_path;
    if (trial.details == style->details || !try_style(namer, set, count, trial, &more_path))
        return false;
    *style = trial;
    return true;
}

static bool try_more_path(Namer *namer, Namesake *set, size_t count, ShortStyle *style)
{
    ShortStyle trial = *style;
    for (bool more_path = true; more_path;) {
        trial.extra_path++;
        if (try_style(namer, set, count, trial, &more_path)) {
            *style = trial;
            return true;
        }
    }
    return false;
}

/* One instantiation's parameters would misname a row that holds others too. */
static bool parameters_are_telling(const Namer *namer, const Namesake *set, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (namer->has_instantiations[set[at].id] && function_of(namer, &set[at])->line)
            return false;
    return true;
}

static bool try_details(Namer *namer, Namesake *set, size_t count, ShortStyle *style)
{
    bool is_closure = strchr(set->text, '{');
    return (is_closure && (try_detail(namer, set, count, style, DETAIL_ORDINAL) ||
                           try_detail(namer, set, count, style, DETAIL_NESTING))) ||
           try_more_path(namer, set, count, style) ||
           try_detail(namer, set, count, style, DETAIL_TRAIT) ||
           try_detail(namer, set, count, style, DETAIL_TRAIT | DETAIL_TRAIT_PATH) ||
           (parameters_are_telling(namer, set, count) &&
            (try_detail(namer, set, count, style, DETAIL_PARAMETERS) ||
             try_detail(namer, set, count, style, DETAIL_PARAMETERS | DETAIL_WHOLE_PARAMETERS)));
}

/* The end of a path, with up to `directories` of its directories. */
static const char *path_end(const char *path, int directories)
{
    const char *start = path_base_name(path);
    while (directories-- && start > path)
        for (start--; start > path && start[-1] != '/';)
            start--;
    return start;
}

static void add_place(Namer *namer, Namesake *namesake, const char *text, int directories)
{
    const Function *function = function_of(namer, namesake);
    const char *path = namer->profile->files.items[function->file].path;
    if (!*path || (!directories && strstr(text, path_base_name(path))))
        return;
    buffer_truncate(&namer->scratch, 0);
    buffer_format(&namer->scratch, "%s (%s", text, path_end(path, directories));
    if (function->line)
        buffer_format(&namer->scratch, ":%u", function->line);
    buffer_add_char(&namer->scratch, ')');
    namesake->text = keep_scratch(namer);
}

/* The last resorts, for namesakes in one module: their places, and then numbers. */
static void label(Namer *namer, Namesake *set, size_t count)
{
    const char *text = set->text;
    for (size_t at = 0; at < count; at++)
        add_place(namer, &set[at], text, 0);
    qsort(set, count, sizeof *set, by_text);
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(set + at, count - at, true);
        Id file = function_of(namer, &set[at])->file;
        bool files_differ = false;
        for (size_t next = at; next < at + length; next++)
            files_differ |= function_of(namer, &set[next])->file != file;
        for (size_t next = at; files_differ && next < at + length; next++)
            add_place(namer, &set[next], text, 1);
    }
    qsort(set, count, sizeof *set, by_text);
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(set + at, count - at, true);
        for (size_t number = 1; length > 1 && number <= length; number++) {
            Namesake *namesake = &set[at + number - 1];
            buffer_truncate(&namer->scratch, 0);
            buffer_format(&namer->scratch, "%s (%zu)", namesake->text, number);
            namesake->text = keep_scratch(namer);
        }
    }
}

/* Each level of recursion adds a detail or a word of path, and both run out. */
static void tell_apart(Namer *namer, Namesake *set, size_t count, ShortStyle style)
{
    bool is_split = try_details(namer, set, count, &style);
    qsort(set, count, sizeof *set, by_text);
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(set + at, count - at, !is_split);
        if (length > 1 && is_split)
            tell_apart(namer, set + at, length, style);
        else if (length > 1)
            label(namer, set + at, length);
    }
}

static Id *number_module_paths(const Profile *profile)
{
    Id *numbers = NEW_ARRAY(Id, profile->modules.count);
    Interner paths = {0};
    EACH_ID (id, &profile->modules)
        numbers[id] = interner_add_string(&paths, profile->modules.items[id].path, NULL);
    interner_free(&paths);
    return numbers;
}

static void shorten_each(Namer *namer, NameFacts *facts)
{
    EACH_ID (id, &namer->profile->functions) {
        const Function *function = &namer->profile->functions.items[id];
        const char *text = *function->name ? function->name : "[unknown]";
        if (function->kind == FUNCTION_NAMED) {
            facts[id] = render(namer, function, (ShortStyle){0});
            if (namer->scratch.length && strcmp(buffer_text(&namer->scratch), text) != 0)
                text = keep_scratch(namer);
        }
        namer->names->text[id] = text;
    }
}

/* Chains the groups of each text through `next`, and lists the heads of chains of two or more. */
static void find_namesakes(const Namer *namer, Id *next, U32Vec *heads)
{
    const ShortNames *names = namer->names;
    Map by_hash = {0};
    map_reserve(&by_hash, namer->profile->functions.count);
    EACH_ID (id, &namer->profile->functions) {
        if (names->group[id] != id || namer->profile->functions.items[id].kind != FUNCTION_NAMED)
            continue;
        const char *text = names->text[id];
        Id head = map_get_or_put(&by_hash, hash_bytes(text, strlen(text)), id);
        if (head == id)
            continue;
        if (!next[head])
            vec_push(heads, head);
        next[id] = next[head];
        next[head] = id;
    }
    map_free(&by_hash);
}

static void lengthen_namesakes(Namer *namer, const Id *module_paths)
{
    const Function *functions = namer->profile->functions.items;
    AUTO_FREE Id *next = NEW_ARRAY(Id, namer->profile->functions.count);
    AUTO_VEC U32Vec heads = {0};
    AUTO_VEC VEC(Namesake) set = {0};
    find_namesakes(namer, next, &heads);
    VEC_EACH (head, &heads) {
        set.count = 0;
        for (Id id = *head; id; id = next[id])
            vec_push(&set, (Namesake){id, module_paths[functions[id].module],
                                      namer->names->text[id], functions[id].raw});
        if (set.count > 1)
            tell_apart(namer, set.items, set.count, (ShortStyle){0});
        VEC_EACH (namesake, &set)
            namer->names->text[namesake->id] = namesake->text;
    }
}

ShortNames short_names_new(const Profile *profile)
{
    size_t count = profile->functions.count;
    const Function *functions = profile->functions.items;
    ShortNames names = {.text = NEW_ARRAY(const char *, count), .group = NEW_ARRAY(Id, count)};
    AUTO_FREE NameFacts *facts = NEW_ARRAY(NameFacts, count);
    AUTO_FREE bool *has_instantiations = NEW_ARRAY(bool, count);
    AUTO_FREE Id *module_paths = number_module_paths(profile);
    Namer namer = {profile, &names, has_instantiations, {0}};

    names.text[0] = "";
    shorten_each(&namer, facts);
    groups_find(profile, facts, module_paths, names.group);
    EACH_ID (id, &profile->functions)
        if (names.group[id] != id && !facts[id].has_parameters)
            has_instantiations[names.group[id]] |=
                strcmp(functions[id].name, functions[names.group[id]].name) != 0;
    lengthen_namesakes(&namer, module_paths);
    EACH_ID (id, &profile->functions)
        names.text[id] = names.text[names.group[id]];
    buffer_free(&namer.scratch);
    return names;
}

void short_names_free(ShortNames *names)
{
    free(names->text);
    free(names->group);
    arena_free(&names->storage);
    *names = (ShortNames){0};
}

void names_shorten(Buffer *out, const char *name)
{
    shorten(out, (Span){name, name + names_length_without_suffixes(name)}, (WrittenAt){0},
            (ShortStyle){0});
}
