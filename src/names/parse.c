#include "names/parse.h"

enum {
    MAX_RETURN_TYPE_PIECES = 32
};

static const struct {
    const char *spelling, *label;
} closure_kinds[PART_KIND_COUNT] = {
    [PART_CLOSURE] = {"closure", "closure"},
    [PART_LAMBDA] = {"lambda", "lambda"},
    [PART_ASYNC_FN] = {"async_fn", "async"},
    [PART_ASYNC_BLOCK] = {"async_block", "async block"},
    [PART_ASYNC_CLOSURE] = {"async_closure", "async closure"},
    [PART_COROUTINE] = {"coroutine", "coroutine"},
};

const char *closure_spelling(PartKind kind)
{
    return closure_kinds[kind].spelling;
}

const char *closure_label(PartKind kind)
{
    return closure_kinds[kind].label;
}

static bool next_is(Span text, char byte)
{
    return text.start < text.end && *text.start == byte;
}

/* Moves past the group that opens here. The result is empty if it never closes. */
static Span take_group(Span *text)
{
    const char *end = span_group_end(*text);
    if (!end)
        return (Span){0};
    Span group = {text->start, end};
    text->start = end;
    return group;
}

static int read_ordinal(Span digits)
{
    size_t length = span_length(digits);
    int ordinal = 0;
    for (size_t at = 0; at < length; at++) {
        if (!is_digit(digits.start[at]) || at > 8)
            return NO_ORDINAL;
        ordinal = ordinal * 10 + (digits.start[at] - '0');
    }
    return length ? ordinal : NO_ORDINAL;
}

/* {{closure}}, {closure#1}, {async_fn_env#0}, {lambda(int)#2}, {unnamed type#1}, {impl#3} */
static void classify_braces(NamePart *part)
{
    Span inside = span_inside(part->word);
    if (next_is(inside, '{'))
        inside = span_inside(inside);
    const char *mark = span_length(inside) ? memrchr(inside.start, '#', span_length(inside)) : NULL;
    if (mark)
        part->ordinal = read_ordinal((Span){mark + 1, inside.end});
    Span label = {inside.start, span_word_end(inside)};
    if (span_is(label, "impl") || span_starts(inside, "default arg") ||
        span_is(inside, "anonymous"))
        part->kind = PART_SILENT;
    else if (span_starts(inside, "unnamed type"))
        part->kind = PART_UNNAMED_TYPE;
    if (next_is((Span){label.end, inside.end}, ' '))
        return;
    if (span_length(label) > 4 && !memcmp(label.end - 4, "_env", 4))
        label.end -= 4;
    for (PartKind kind = PART_CLOSURE; kind < PART_KIND_COUNT; kind++)
        if (span_is(label, closure_spelling(kind)))
            part->kind = kind;
}

static bool read_bracketed_word(Span *text, NamePart *part)
{
    Span word = part->word = take_group(text);
    if (!word.start)
        return false;
    if (span_starts(word, "<lambda(") || span_starts(word, "(lambda at "))
        part->kind = PART_LAMBDA;
    else if (span_is(word, "(anonymous namespace)"))
        part->kind = PART_SILENT;
    else if (span_starts(word, "<unnamed") || span_starts(word, "(anonymous ") ||
             span_starts(word, "(unnamed "))
        part->kind = PART_UNNAMED_TYPE;
    else if (*word.start == '<')
        part->kind = PART_IMPL;
    else if (*word.start == '{')
        classify_braces(part);
    else
        return false;
    return true;
}

/* LLVM's demangler writes 'lambda'(int), 'lambda0'(int)... for the first, the second... */
static bool read_quoted_lambda(Span *text, NamePart *part)
{
    Span digits = {text->start, span_word_end(*text)};
    text->start = digits.end;
    part->kind = PART_LAMBDA;
    part->ordinal = read_ordinal(digits) + 2;
    return span_take(text, "'") && next_is(*text, '(') && take_group(text).start;
}

/* What follows the keyword: a symbol, or else words and types up to the parameters. */
static bool read_operator(Span *text)
{
    const char *end = span_operator_end(*text);
    if (end > text->start || !(next_is(*text, ' ') || next_is(*text, '"'))) {
        text->start = end;
        return true;
    }
    while (text->start < text->end && *text->start != '@' && !span_starts(*text, "[abi:") &&
           !span_starts(*text, " [clone ")) {
        bool in_type = text->start[-1] == ' ' || text->start[-1] == ')' || text->start[-1] == ':';
        if (*text->start == '(' && (!in_type || span_starts(*text, "()")))
            break;
        if (!is_opening(*text->start))
            text->start++;
        else if (!take_group(text).start)
            return false;
    }
    return true;
}

static bool read_word(Span *text, NamePart *part)
{
    const char *start = text->start;
    if (start == text->end)
        return false;
    if (is_opening(*start))
        return read_bracketed_word(text, part);
    bool is_read;
    if (span_take(text, "'lambda")) {
        is_read = read_quoted_lambda(text, part);
    } else if (span_take(text, "~") && text->start < text->end && is_opening(*text->start)) {
        is_read = take_group(text).start;
    } else {
        Span word = {text->start, span_word_end(*text)};
        text->start = word.end;
        is_read = span_length(word) && (!span_is(word, "operator") || read_operator(text));
    }
    Span word = part->word = (Span){start, text->start};
    if (span_take(&word, "$_") && read_ordinal(word) != NO_ORDINAL) {
        part->kind = PART_UNNAMED_TYPE; /* clang's name for a lambda that has no linkage */
        part->ordinal = read_ordinal(word);
    } else if (*start == '_' && span_starts(*text, "::") &&
               span_among(part->word, "__cxx11 __1 __2 __ndk1 _V2")) {
        part->kind = PART_SILENT;
    }
    return is_read;
}

static bool is_hex(Span text)
{
    for (const char *at = text.start; at < text.end; at++)
        if (!is_digit(*at) && (*at < 'a' || *at > 'f'))
            return false;
    return true;
}

/* [abi:cxx11], [friend], or the hash of a crate. */
static void skip_labels(Span *text)
{
    while (next_is(*text, '[')) {
        Span rest = *text, label = span_inside(take_group(&rest));
        if (!span_starts(label, "abi:") && !span_is(label, "friend") &&
            !(span_length(label) >= 8 && is_hex(label)))
            return;
        *text = rest;
    }
}

static void skip_qualifiers(Span *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &"};
    for (size_t at = 0; at < COUNT_OF(qualifiers); at++)
        span_take(text, qualifiers[at]);
}

/* A requires clause runs to the end of the name, or to a function that is local to this one. */
static bool skip_constraint(Span *text)
{
    if (!span_take(text, " requires "))
        return true;
    const char *last_call = memrchr(text->start, '(', span_length(*text));
    while (text->start < text->end && *text->start != '@' && !span_starts(*text, " [clone ")) {
        char before = text->start[-1];
        if (span_starts(*text, "::") && strchr(">)", before) && last_call &&
            last_call > text->start)
            break;
        if (!is_opening(*text->start) || (*text->start == '<' && before == ')'))
            text->start++;
        else if (!take_group(text).start)
            return false;
    }
    return true;
}

static void read_tag(Span *text, ParsedName *name)
{
    Span tag = take_group(text);
    if (tag.start)
        name->tag = memmem(tag.start, span_length(tag), "shim", 4) ? span_of("{shim}") : tag;
}

static bool read_part(Span *text, NamePart *part, ParsedName *name)
{
    *part = (NamePart){.kind = PART_WORD, .ordinal = NO_ORDINAL};
    if (!read_word(text, part))
        return false;
    skip_labels(text);
    if (next_is(*text, '{'))
        read_tag(text, name);
    if (span_starts(*text, " <") && span_starts(part->word, "operator"))
        text->start++;
    else if (span_starts(*text, "::<") && !span_starts(*text, "::<impl ") &&
             !span_starts(*text, "::<lambda(") && !span_starts(*text, "::<unnamed"))
        text->start += 2;
    if (next_is(*text, '<') && !(part->arguments = take_group(text)).start)
        return false;
    if (next_is(*text, '(')) {
        if (!(part->parameters = take_group(text)).start)
            return false;
        skip_qualifiers(text);
        part->parameters.end = text->start;
        return skip_constraint(text);
    }
    return true;
}

static bool is_rust_hash(Span word)
{
    return span_length(word) == 17 && span_take(&word, "h") && is_hex(word);
}

/* Returns false if the part is no part of its own, but says something of those before it. */
static bool stands_alone(const NamePart *part, ParsedName *name)
{
    NamePart *before = &name->parts[name->count - 1];
    if (span_starts(part->word, "{shim:") || span_starts(part->word, "{{vtable")) {
        name->tag = span_of("{shim}");
    } else if (span_is(part->word, "operator()") && !before->parameters.start &&
               (before->kind == PART_LAMBDA || before->kind == PART_UNNAMED_TYPE)) {
        before->kind = PART_LAMBDA;
        before->arguments = part->arguments;
        before->parameters = part->parameters;
    } else if (!is_rust_hash(part->word)) {
        return true;
    }
    return false;
}

/* On failure the text is left where the parser stopped. */
static bool read_path(Span *text, ParsedName *name)
{
    name->count = 0;
    name->tag = (Span){0};
    name->is_plt = false;
    do {
        NamePart *part = &name->parts[name->count];
        if (name->count == MAX_NAME_PARTS || !read_part(text, part, name))
            return false;
        if (!name->count || stands_alone(part, name))
            name->count++;
    } while (span_take(text, "::"));
    return true;
}

const char *name_parse_path(Span text, ParsedName *name)
{
    if (!read_path(&text, name))
        return NULL;
    NamePart *last = &name->parts[name->count - 1];
    if (last->kind == PART_UNNAMED_TYPE && *last->word.start == '$')
        last->kind = PART_LAMBDA;
    return text.start;
}

bool name_is_generic(const ParsedName *name)
{
    for (size_t at = 0; at < name->count; at++) {
        const NamePart *part = &name->parts[at];
        if (part->arguments.start ||
            (part->kind == PART_WORD && memchr(part->word.start, '<', span_length(part->word)) &&
             span_starts(part->word, "operator ")))
            return true;
    }
    return false;
}

static bool read_ending(Span text, ParsedName *name)
{
    while (span_starts(text, " [clone ")) {
        text.start++;
        if (!take_group(&text).start)
            return false;
    }
    name->is_plt = span_take(&text, "@plt");
    return text.start == text.end;
}

static Span read_special_prefix(Span *text)
{
    static const char *const prefixes[][2] = {
        {"non-virtual thunk to ", "{thunk}"},           {"virtual thunk to ", "{thunk}"},
        {"covariant return thunk to ", "{thunk}"},      {"transaction clone for ", "{transaction}"},
        {"TLS wrapper function for ", "{tls wrapper}"}, {"TLS init function for ", "{tls init}"},
    };
    for (size_t at = 0; at < COUNT_OF(prefixes); at++)
        if (next_is(*text, *prefixes[at][0]) && span_take(text, prefixes[at][0]))
            return span_of(prefixes[at][1]);
    return (Span){0};
}

/* Moves to the next place where a name can start after a piece of a return type. The name of a
 * function that returns a pointer to a function or array stands inside "(*" and ")". */
static bool skip_return_type_piece(Span *text, bool *is_enclosed)
{
    if (span_take(text, "(*") || span_take(text, "(&")) {
        *is_enclosed = true;
    } else {
        const char *space = span_find_outside(*text, " ");
        if (!space)
            return false;
        text->start = space + 1;
    }
    while (span_take(text, "*") || span_take(text, "&"))
        continue;
    return true;
}

bool name_parse(Span text, ParsedName *name)
{
    Span tag = read_special_prefix(&text);
    bool is_enclosed = false;
    for (int pieces = 0;; pieces++) {
        Span rest = text;
        if (read_path(&rest, name)) {
            /* Only a template has its return type spelled out: other words are just words. */
            bool fits =
                !pieces || (name->parts[name->count - 1].parameters.start && name_is_generic(name));
            if (fits && (read_ending(rest, name) || (is_enclosed && next_is(rest, ')'))))
                break;
        }
        if (pieces == MAX_RETURN_TYPE_PIECES || !skip_return_type_piece(&text, &is_enclosed))
            return false;
    }
    if (tag.start)
        name->tag = tag;
    return name->parts[name->count - 1].kind != PART_IMPL;
}
