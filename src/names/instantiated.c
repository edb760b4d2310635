#include "names/instantiated.h"

#include "names/groups.h"
#include "names/origin.h"

enum {
    MAX_TYPE_NESTING = 64,
    MAX_CLOSURES = 16
};

typedef struct {
    const Profile *profile;
    const ShortNames *names;
    Id group;      /* of the function that is being asked about */
    Interner seen; /* texts of closure types */
    Interner listed;
    Buffer *out;
} Search;

/* A symbol says {closure#0} where DWARF says {async_fn#0}, and DWARF says {impl#2} where a symbol
 * has the type. What both have is the enclosing function's own name and the ordinals. */
static bool is_same_closure(const ParsedName *type, const ParsedName *function)
{
    for (size_t back = 1; back <= MIN(type->count, function->count); back++) {
        const NamePart *a = &type->parts[type->count - back];
        const NamePart *b = &function->parts[function->count - back];
        if (part_kind_is_closure(a->kind) != part_kind_is_closure(b->kind))
            return false;
        if (!part_kind_is_closure(a->kind)) {
            const NamePart *root = &type->parts[0], *other_root = &function->parts[0];
            bool roots_compare = root != a && root->kind == PART_WORD && other_root != b &&
                                 other_root->kind == PART_WORD;
            return span_equal(a->word, b->word) &&
                   (!roots_compare || span_equal(root->word, other_root->word));
        }
        if (a->ordinal != b->ordinal && a->ordinal != NO_ORDINAL && b->ordinal != NO_ORDINAL)
            return false;
    }
    return false;
}

/* The one group of the profile that is this closure's body, or 0. */
static Id find_body(const Search *search, const ParsedName *type)
{
    Id found = 0;
    EACH_ID (id, &search->profile->functions) {
        const char *key = search->profile->functions.items[id].key;
        ParsedName function;
        if (search->names->group[id] != id || !text_ends_with(key, "}") ||
            !name_parse(span_of(key), &function) || !is_same_closure(type, &function))
            continue;
        if (found)
            return 0;
        found = id;
    }
    return found;
}

/* Judges a closure that has no samples by the other functions of its crate or namespace. */
static bool seems_mine(const Search *search, const ParsedName *type, const char *text)
{
    AUTO_BUFFER Buffer root = {0};
    span_append(&root, type->parts[0].word);
    buffer_add(&root, "::");
    bool is_known = false;
    EACH_ID (id, &search->profile->functions) {
        const Function *function = &search->profile->functions.items[id];
        if (!text_starts_with(function->key, buffer_text(&root)))
            continue;
        if (function->origin == ORIGIN_MINE)
            return names_origin(NULL, NULL, text) == ORIGIN_MINE;
        is_known = true;
    }
    return !is_known && names_origin(NULL, NULL, text) == ORIGIN_MINE;
}

/* clang writes "(lambda at /src/a.cpp:12:5)". */
static void describe_located_lambda(Buffer *out, Span word)
{
    AUTO_BUFFER Buffer place = {0};
    Span inside = span_inside(word);
    span_take(&inside, "lambda at ");
    const char *column = memrchr(inside.start, ':', span_length(inside));
    span_append(&place, (Span){inside.start, column ? column : inside.end});
    if (names_origin(NULL, buffer_text(&place), NULL) == ORIGIN_MINE)
        buffer_format(out, "{lambda %s}", path_base_name(buffer_text(&place)));
}

static void consider(Search *search, const ParsedName *type, Span text)
{
    bool is_new;
    uint32_t number = interner_add(&search->seen, text.start, span_length(text), &is_new);
    if (!is_new || number > 4 * MAX_CLOSURES || search->listed.keys.count == MAX_CLOSURES)
        return;
    AUTO_BUFFER Buffer name = {0};
    Span word = type->parts[type->count - 1].word;
    Id body = find_body(search, type);
    if (span_starts(word, "(lambda at "))
        describe_located_lambda(&name, word);
    else if (body && body != search->group &&
             search->profile->functions.items[body].origin == ORIGIN_MINE)
        buffer_add(&name, search->names->text[body]);
    else if (!body && seems_mine(search, type, interner_key(&search->seen, number)))
        shorten_parsed(&name, type, (WrittenAt){0});
    if (name.length && interner_add(&search->listed, name.data, name.length, &is_new) && is_new)
        buffer_format(search->out, "%s%s", search->listed.keys.count > 1 ? ", " : "", name.data);
}

static void search_types(Search *search, Span text, int nesting);

static void search_within(Search *search, const ParsedName *name, int nesting)
{
    for (size_t at = 0; at < name->count; at++) {
        const NamePart *part = &name->parts[at];
        if (part->kind == PART_IMPL)
            search_types(search, span_inside(part->word), nesting + 1);
        search_types(search, span_inside(part->arguments), nesting + 1);
    }
}

static void search_types(Search *search, Span text, int nesting)
{
    while (nesting < MAX_TYPE_NESTING && text.start && text.start < text.end) {
        ParsedName type;
        const char *end = name_parse_path(text, &type);
        if (end) {
            if (part_kind_is_closure(type.parts[type.count - 1].kind))
                consider(search, &type, (Span){text.start, end});
            search_within(search, &type, nesting);
        } else if (is_opening(*text.start) && (end = span_group_end(text))) {
            search_types(search, span_inside((Span){text.start, end}), nesting + 1);
        } else if (is_opening(*text.start) || is_word_byte(*text.start)) {
            end = span_find_outside(text, ",");
        } else {
            end = text.start + 1;
        }
        text.start = end;
    }
}

size_t names_instantiated_with(Buffer *out, const ShortNames *names, const Profile *profile,
                               Id function)
{
    Search search = {
        .profile = profile, .names = names, .group = names->group[function], .out = out};
    const Function *row = &profile->functions.items[function];
    ParsedName name;
    if (name_parse(span_of(row->name), &name))
        search_within(&search, &name, 0);
    if (name_parse(span_of(row->debug_name), &name))
        search_within(&search, &name, 0);
    size_t count = search.listed.keys.count;
    interner_free(&search.seen);
    interner_free(&search.listed);
    return count;
}
