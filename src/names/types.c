#include "names/types.h"

static const char PRIMITIVES[] =
    "bool char str u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 f32 f64 f128";

static RustType built_in(Span reference, const char *shape, const char *owner)
{
    return (RustType){TYPE_BUILT_IN, reference, span_of(shape), span_of(owner), true};
}

static Span take_reference(Span *text)
{
    const char *start = text->start;
    while (span_take(text, "&")) {
        const char *space = span_starts(*text, "'") ? span_find_outside(*text, " ") : NULL;
        text->start = space ? space + 1 : text->start;
        span_take(text, "mut ");
    }
    return (Span){start, text->start};
}

static RustType rust_type_read(Span text)
{
    Span reference = take_reference(&text);
    if (span_starts(text, "*const "))
        return built_in(reference, "*const _", "const_ptr");
    if (span_starts(text, "*mut "))
        return built_in(reference, "*mut _", "mut_ptr");
    if (span_starts(text, "["))
        return span_find_outside(span_inside(text), ";") ? built_in(reference, "[_; _]", "array")
                                                         : built_in(reference, "[_]", "slice");
    if (span_starts(text, "(dyn "))
        text = span_inside(text);
    if (span_starts(text, "("))
        return built_in(reference, span_is(text, "()") ? "()" : "(_)", "tuple");
    if (span_among(text, "fn(* for<*") || span_starts(text, "unsafe ") ||
        span_starts(text, "extern "))
        return built_in(reference, "fn(_)", "fn");

    Span path = text;
    bool is_object = span_take(&path, "dyn ");
    if (is_object && span_starts(path, "for<")) {
        const char *space = span_find_outside(path, " ");
        path.start = space ? space + 1 : path.start;
    }
    ParsedName name;
    const char *end = name_parse_path(path, &name);
    if (!end)
        return built_in(reference, "_", "_");
    if (part_kind_is_closure(name.parts[name.count - 1].kind))
        return built_in(reference, "{closure}", "closure");
    RustType type = {TYPE_NAMED, reference, {path.start, end}, {0}, name_is_generic(&name)};
    if (!is_object && name.count == 1 && !type.is_generic && name.parts[0].kind == PART_WORD) {
        type.kind = TYPE_BARE;
        type.owner = name.parts[0].word;
        type.is_generic = !span_among(type.owner, PRIMITIVES);
    }
    return type;
}

RustImpl rust_impl_read(Span word)
{
    Span type = span_inside(word), trait = {0};
    if (span_take(&type, "impl ")) {
        const char *split = span_find_outside(type, " for ");
        if (split) {
            trait = (Span){type.start, split};
            type.start = split + strlen(" for ");
        }
    } else {
        const char *split = span_find_outside(type, " as ");
        if (split) {
            trait = (Span){split + strlen(" as "), type.end};
            type.end = split;
        }
    }
    RustImpl impl = {rust_type_read(type), trait};
    /* Where even the trait has no path, a type without one need not be a parameter. */
    if (impl.type.kind == TYPE_BARE && impl.type.is_generic && span_length(impl.type.text) > 2 &&
        !span_find_outside(trait, "::"))
        impl.type.kind = TYPE_NAMED;
    return impl;
}

void type_append(Buffer *out, Span text, TypeDetail detail)
{
    size_t word_start = out->length;
    const char *first = text.start;
    bool in_word = false;
    while (text.start < text.end) {
        const char *word_end = span_word_end(text);
        bool has_arguments =
            (*text.start == '<' && (in_word || (text.start > first && text.start[-1] == '}'))) ||
            (span_starts(text, "::<") && !span_starts(text, "::<impl "));
        if (word_end > text.start) {
            word_start = out->length;
            span_append(out, (Span){text.start, word_end});
            text.start = word_end;
            in_word = true;
        } else if (has_arguments) {
            span_take(&text, "::");
            Span group = {text.start, span_group_end(text)};
            if (!group.end)
                break;
            if (detail.arguments) {
                buffer_add_char(out, '<');
                type_append(out, span_inside(group), (TypeDetail){.paths = detail.paths});
                buffer_add_char(out, '>');
            }
            text.start = group.end;
        } else if (in_word && !detail.paths && span_take(&text, "::")) {
            buffer_truncate(out, word_start);
            in_word = false;
        } else {
            buffer_add_char(out, *text.start++);
            in_word = false;
        }
    }
    span_append(out, text);
}

/* A closure's type is named by its function, and any other by its last word. */
static void append_last_words(Buffer *out, const ParsedName *type, bool with_path)
{
    size_t last = type->count - 1, first = last;
    while (first && (with_path || part_kind_is_closure(type->parts[first].kind)))
        first--;
    for (size_t at = first; at <= last; at++) {
        const NamePart *part = &type->parts[at];
        if (part_kind_is_closure(part->kind)) {
            if (at == last)
                buffer_format(out, "{%s}", closure_spelling(part->kind));
        } else if (part->kind == PART_WORD || at == last) {
            span_append(out, part->word);
            buffer_add(out, at == last ? "" : "::");
        }
    }
}

void type_append_dropped(Buffer *out, const NamePart *part, bool with_path)
{
    if (!span_length(part->arguments) || !span_among(part->word, "drop_in_place drop_glue"))
        return;
    Span text = span_inside(part->arguments);
    RustType type = rust_type_read(text);
    text.start += span_length(type.reference);
    ParsedName name;
    buffer_add_char(out, '<');
    span_append(out, type.reference);
    if (type.kind != TYPE_BUILT_IN)
        text = type.text;
    if ((type.kind != TYPE_BUILT_IN || span_is(type.owner, "closure")) &&
        name_parse_path(text, &name))
        append_last_words(out, &name, with_path);
    else if (type.kind == TYPE_BUILT_IN && span_among(type.owner, "tuple slice array") &&
             span_group_end(text))
        type_append(out, (Span){text.start, span_group_end(text)},
                    (TypeDetail){.paths = with_path});
    else
        span_append(out, type.text);
    buffer_add_char(out, '>');
}
