#include "names/shorten.h"

#include "names/managed.h"
#include "names/types.h"

enum {
    MAX_PATH_WORDS = 2 * MAX_NAME_PARTS,
    MAX_IMPL_NESTING = 8
};

/* A name's path, with each impl replaced by the words of the type or trait that names it. */
typedef struct {
    size_t count;
    size_t after_impl; /* the index of the first word after the last impl, or 0 */
    RustImpl impl;
    NamePart words[MAX_PATH_WORDS];
} Path;

static void add_word(Path *path, NamePart word)
{
    if (path->count == MAX_PATH_WORDS)
        path->count = path->after_impl = 0;
    path->words[path->count++] = word;
}

static void add_parts(Path *path, const ParsedName *name, int nesting);

static void add_impl(Path *path, Span word, int nesting)
{
    RustImpl impl = rust_impl_read(word);
    Span naming = impl.type.kind == TYPE_NAMED ? impl.type.text : impl.trait;
    ParsedName name;
    if (nesting < MAX_IMPL_NESTING && span_length(naming) && name_parse_path(naming, &name)) {
        path->count = 0;
        add_parts(path, &name, nesting + 1);
    } else if (span_length(impl.type.owner) &&
               !(path->count && span_equal(path->words[path->count - 1].word, impl.type.owner))) {
        add_word(path, (NamePart){.word = impl.type.owner});
    }
    path->impl = impl;
    path->after_impl = path->count;
}

static void add_parts(Path *path, const ParsedName *name, int nesting)
{
    for (size_t at = 0; at < name->count; at++) {
        const NamePart *part = &name->parts[at];
        if (part->kind == PART_IMPL)
            add_impl(path, part->word, nesting);
        else if (part->kind != PART_SILENT || at + 1 == name->count)
            add_word(path, *part);
    }
}

static bool is_closure(const NamePart *word)
{
    return part_kind_is_closure(word->kind);
}

static bool names_a_type(const NamePart *word)
{
    const char *at = word->word.start;
    while (at + 1 < word->word.end && *at == '_')
        at++;
    return word->kind == PART_WORD && is_upper(*at);
}

/* A function keeps its owner. A closure keeps its function, and that keeps only a type. */
static size_t first_shown_word(const Path *path)
{
    size_t at = path->count - 1;
    const NamePart *words = path->words;
    if (!at || (span_length(words[at].arguments) && span_starts(words[at].word, "drop_in_place")))
        return at;
    if (!is_closure(&words[at]) && !is_closure(&words[at - 1]))
        return at - 1;
    at--;
    while (at && is_closure(&words[at]))
        at--;
    return at && names_a_type(&words[at - 1]) ? at - 1 : at;
}

/* Shows the ordinals of the `numbered` closures that end at `word`, outermost first: "#0.1". */
static void append_closure(Buffer *out, const NamePart *word, WrittenAt place, size_t numbered)
{
    buffer_add_char(out, '{');
    buffer_add(out, place.line ? closure_label(word->kind) : closure_spelling(word->kind));
    for (size_t left = numbered; left && word->ordinal != NO_ORDINAL; left--)
        buffer_format(out, "%c%d", left == numbered ? '#' : '.', (word + 1 - left)->ordinal);
    if (place.line)
        buffer_format(out, " %s:%u", place.file, place.line);
    buffer_add_char(out, '}');
}

static void append_word(Buffer *out, const NamePart *word, bool with_paths)
{
    if (is_closure(word))
        append_closure(out, word, (WrittenAt){0}, 1);
    else if (span_starts(word->word, "operator "))
        type_append(out, word->word, (TypeDetail){.paths = with_paths});
    else
        span_append(out, word->word);
    type_append_dropped(out, word, with_paths);
}

void part_append(Buffer *out, const NamePart *part)
{
    append_word(out, part, true);
}

/* Appends "<Type as Trait>::" in place of the words before the end of the impl. */
static void append_impl(Buffer *out, const Path *path, size_t first, bool with_trait_path)
{
    const RustImpl *impl = &path->impl;
    buffer_add_char(out, '<');
    span_append(out, impl->type.reference);
    if (impl->type.kind != TYPE_NAMED)
        span_append(out, impl->type.text);
    for (size_t at = first; impl->type.kind == TYPE_NAMED && at < path->after_impl; at++) {
        buffer_add(out, at > first ? "::" : "");
        append_word(out, &path->words[at], false);
    }
    buffer_add(out, " as ");
    type_append(out, impl->trait, (TypeDetail){.paths = with_trait_path, .arguments = true});
    buffer_add(out, ">::");
}

static void append_parameters(Buffer *out, const NamePart *word, ShortStyle style)
{
    if (is_closure(word))
        return;
    if (style.details & DETAIL_WHOLE_PARAMETERS)
        span_append(out, word->parameters);
    else if (style.details & DETAIL_PARAMETERS)
        type_append(out, word->parameters, (TypeDetail){0});
}

/* How many closures at the end of the path, from word `first` on, show their ordinals. */
static size_t numbered_closures(const Path *path, size_t first, ShortStyle style)
{
    if (!(style.details & DETAIL_NESTING))
        return style.details & DETAIL_ORDINAL ? 1 : 0;
    size_t at = path->count;
    while (at > first && is_closure(&path->words[at - 1]) &&
           path->words[at - 1].ordinal != NO_ORDINAL)
        at--;
    return path->count - at;
}

static void append_path(Buffer *out, const Path *path, size_t first, WrittenAt place,
                        ShortStyle style)
{
    if (style.details & DETAIL_TRAIT && path->after_impl && span_length(path->impl.trait)) {
        append_impl(out, path, MIN(first, path->after_impl - 1), style.details & DETAIL_TRAIT_PATH);
        first = path->after_impl;
    }
    const NamePart *last = &path->words[path->count - 1];
    bool is_placed = is_closure(last) && place.line;
    size_t numbered = numbered_closures(path, first, style);
    for (const NamePart *word = &path->words[first]; word < last; word++) {
        bool is_spelled = style.details & DETAIL_NESTING && (size_t)(last - word) >= numbered;
        if (is_placed && is_closure(word) && !is_spelled)
            continue;
        append_word(out, word, false);
        append_parameters(out, word, style);
        buffer_add(out, "::");
    }
    if (is_placed)
        append_closure(out, last, place, numbered);
    else
        append_word(out, last, style.extra_path > 0);
    append_parameters(out, last, style);
}

static NameFacts shorten_native(Buffer *out, const ParsedName *name, WrittenAt place,
                                ShortStyle style)
{
    Path path;
    path.count = path.after_impl = 0;
    add_parts(&path, name, 0);
    NameFacts facts = {.is_parsed = true, .is_bare = name->count == 1};
    if (!path.count)
        return facts;
    const NamePart *last = &path.words[path.count - 1];
    size_t first = first_shown_word(&path);
    if (style.extra_path && span_length(last->arguments) && first == path.count - 1)
        style.extra_path = 1; /* drop_in_place spends it on its argument */
    else
        first -= MIN(first, style.extra_path);
    facts.has_more_path = first > 0 && !(style.extra_path && first == path.count - 1);
    append_path(out, &path, first, place, style);
    span_append(out, name->tag);
    if (name->is_plt)
        buffer_add(out, "@plt");

    facts.is_closure = is_closure(last);
    for (const NamePart *word = path.words; word <= last; word++) {
        facts.lacks_ordinal |= is_closure(word) && word->ordinal == NO_ORDINAL;
        facts.has_parameters |= word->parameters.start != NULL;
    }
    return facts;
}

void shorten_parsed(Buffer *out, const ParsedName *name, WrittenAt place)
{
    shorten_native(out, name, place, (ShortStyle){0});
}

static NameFacts shorten_managed(Buffer *out, const ManagedName *name, ShortStyle style)
{
    unsigned path_for_package = name->is_script ? 2 : 1;
    ManagedDetail detail = {
        .package = style.extra_path >= path_for_package,
        .parameters = style.details & DETAIL_PARAMETERS,
        .place = style.extra_path || style.details & DETAIL_PARAMETERS,
    };
    managed_append(out, name, detail);
    return (NameFacts){.is_parsed = true,
                       .has_more_path = !detail.package,
                       .has_parameters = true,
                       .position = name->position};
}

NameFacts shorten(Buffer *out, Span name, WrittenAt place, ShortStyle style)
{
    ParsedName native;
    if (name_parse(name, &native))
        return shorten_native(out, &native, place, style);
    ManagedName managed;
    if (managed_parse(name, &managed))
        return shorten_managed(out, &managed, style);
    span_append(out, name);
    return (NameFacts){0};
}
