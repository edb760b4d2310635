#include "names/describe.h"

#include "base/text.h"
#include "names/demangle.h"
#include "names/managed.h"
#include "names/shorten.h"
#include "names/types.h"

static Span span_of_buffer(const Buffer *buffer)
{
    return (Span){buffer_text(buffer), buffer_text(buffer) + buffer->length};
}

/* The start of the "::h0123456789abcdef" that ends a name, or its end. */
static const char *hash_start(Span name)
{
    enum {
        HASH_LENGTH = 19
    };
    if (span_length(name) <= HASH_LENGTH)
        return name.end;
    const char *at = name.end - HASH_LENGTH;
    return text_starts_with(at, "::h") && strspn(at + 3, "0123456789abcdef") == 16 ? at : name.end;
}

/* A perf without a Rust demangler prints a legacy symbol as if it were C++, escapes and all. */
static bool demangle_leftover_escapes(Buffer *out, Span name)
{
    AUTO_BUFFER Buffer symbol = {0};
    buffer_add(&symbol, "_ZN");
    while (name.start < name.end) {
        const char *end = memmem(name.start, span_length(name), "::", 2);
        Span word = {name.start, end ? end : name.end};
        buffer_format(&symbol, "%zu", span_length(word));
        span_append(&symbol, word);
        name.start = end ? end + 2 : name.end;
    }
    buffer_add(&symbol, "17h0123456789abcdefE");
    size_t before = out->length;
    if (demangle(out, buffer_text(&symbol), true) == MANGLING_RUST_LEGACY)
        return true;
    buffer_truncate(out, before);
    return false;
}

static void describe_plain(FunctionNames *names, const char *raw, const char *qualified)
{
    Span name = span_of(raw);
    name.end = hash_start(name);
    const char *unique = strstr(raw, ".llvm.");
    if (unique && unique > raw && names_length_without_suffixes(raw) <= (size_t)(unique - raw))
        name.end = hash_start((Span){raw, unique});
    if ((strstr(raw, "$LT$") || strstr(raw, "$u7b$")) &&
        demangle_leftover_escapes(&names->name, name))
        return;
    if (*qualified && text_ends_with(qualified, raw)) {
        buffer_add(&names->name, qualified);
    } else {
        span_append(&names->name, name);
        buffer_add(&names->debug_name, qualified);
    }
}

static bool parts_agree(const NamePart *ours, const NamePart *dwarfs)
{
    if (part_kind_is_closure(ours->kind))
        return part_kind_is_closure(dwarfs->kind);
    return span_equal(ours->word, dwarfs->word);
}

/* DWARF tells a Rust closure's kind and ordinal, and the arguments that legacy symbols lack. Its
 * path has {impl#3} where the symbol has the type, so the two are matched from their ends. */
static void add_dwarf_facts(FunctionNames *names, const char *qualified, bool with_arguments)
{
    ParsedName ours, dwarfs;
    Span text = span_of_buffer(&names->name);
    if (!name_parse(text, &ours) || !name_parse(span_of(qualified), &dwarfs))
        return;
    size_t shared = 0;
    while (
        shared < MIN(ours.count, dwarfs.count) &&
        parts_agree(&ours.parts[ours.count - 1 - shared], &dwarfs.parts[dwarfs.count - 1 - shared]))
        shared++;
    if (!shared) {
        buffer_add(&names->debug_name, qualified);
        return;
    }
    Buffer *merged = &names->key; /* not in use yet */
    for (; shared; shared--) {
        const NamePart *part = &ours.parts[ours.count - shared];
        const NamePart *fact = &dwarfs.parts[dwarfs.count - shared];
        span_append(merged, (Span){text.start, part->word.start});
        span_append(merged, fact->word);
        text.start = part->word.end;
        if (shared == 1 && with_arguments && span_length(fact->arguments)) {
            const char *tag_end = span_starts(text, "{") ? span_group_end(text) : NULL;
            if (tag_end)
                span_append(merged, (Span){text.start, tag_end});
            text.start = part->arguments.end ? part->arguments.end : tag_end ? tag_end : text.start;
            buffer_add(merged, "::");
            span_append(merged, fact->arguments);
        }
    }
    span_append(merged, text);
    buffer_truncate(&names->name, 0);
    span_append(&names->name, span_of_buffer(merged));
    buffer_truncate(merged, 0);
}

/* The trait's arguments stay where they, and not the type's, pick the impl: From<u8>, From<u16>. */
static void append_impl_key(Buffer *key, Span word, bool is_first)
{
    RustImpl impl = rust_impl_read(word);
    bool has_trait = span_length(impl.trait);
    /* The compiler writes these impls, and legacy symbols name them by the trait alone. */
    if (is_first && impl.type.kind == TYPE_BUILT_IN && span_among(impl.type.owner, "closure fn") &&
        span_starts(impl.trait, "core::ops::function::")) {
        type_append(key, impl.trait, (TypeDetail){.paths = true});
        return;
    }
    bool is_plain = is_first && !has_trait && impl.type.kind == TYPE_NAMED;
    buffer_add(key, is_plain ? "" : is_first ? "<" : "<impl ");
    TypeDetail trait_detail = {true, !impl.type.is_generic};
    if (has_trait && !is_first) {
        type_append(key, impl.trait, trait_detail);
        buffer_add(key, " for ");
    }
    span_append(key, impl.type.reference);
    type_append(key, impl.type.text, (TypeDetail){.paths = true});
    if (has_trait && is_first) {
        buffer_add(key, " as ");
        type_append(key, impl.trait, trait_detail);
    }
    buffer_add(key, is_plain ? "" : ">");
}

/* A template's parameters change with its arguments, so only other functions keep theirs. */
static void append_native_key(Buffer *key, const ParsedName *name)
{
    bool is_generic = name_is_generic(name);
    for (size_t at = 0; at < name->count; at++) {
        const NamePart *part = &name->parts[at];
        if (part->kind == PART_SILENT && at + 1 < name->count)
            continue;
        bool is_first = !key->length;
        buffer_add(key, is_first ? "" : "::");
        if (part->kind == PART_IMPL)
            append_impl_key(key, part->word, is_first);
        else
            part_append(key, part);
        if (at + 1 == name->count)
            span_append(key, name->tag);
        if (!is_generic && !part_kind_is_closure(part->kind))
            span_append(key, part->parameters);
    }
    if (name->is_plt)
        buffer_add(key, "@plt");
}

static bool append_key(Buffer *key, const char *name)
{
    Span text = {name, name + names_length_without_suffixes(name)};
    ParsedName native;
    ManagedName managed;
    if (name_parse(text, &native))
        append_native_key(key, &native);
    else if (managed_parse(text, &managed))
        managed_append_key(key, &managed);
    return key->length;
}

/* A v0 symbol spells a trait's default method as if each type had its own: <Map as Iterator>::sum.
 * DWARF puts it in the trait, as legacy symbols do, and not in an {impl#N}. */
static bool is_default_method(const char *name, const char *qualified)
{
    ParsedName ours, dwarfs;
    return name[0] == '<' && name_parse(span_of(name), &ours) && !ours.tag.start &&
           span_length(rust_impl_read(ours.parts[0].word).trait) &&
           name_parse(span_of(qualified), &dwarfs) && dwarfs.count > ours.count &&
           dwarfs.parts[dwarfs.count - ours.count].kind == PART_WORD;
}

void names_describe(FunctionNames *names, const char *raw, const char *qualified)
{
    buffer_truncate(&names->name, 0);
    buffer_truncate(&names->debug_name, 0);
    buffer_truncate(&names->key, 0);
    qualified = qualified ? qualified : "";
    Mangling mangling = demangle(&names->name, raw, true);
    bool is_unread = mangling == MANGLING_NONE || mangling == MANGLING_CPP_OUTLINE;
    bool is_lost = is_unread && looks_mangled(raw);
    names->wants_qualified = is_lost && !*qualified;
    if (is_lost && *qualified) {
        buffer_truncate(&names->name, 0);
        buffer_add(&names->name, qualified);
    } else if (mangling == MANGLING_NONE) {
        describe_plain(names, raw, qualified);
    } else if ((mangling == MANGLING_RUST_LEGACY || mangling == MANGLING_RUST_V0) && *qualified) {
        add_dwarf_facts(names, qualified, mangling == MANGLING_RUST_LEGACY);
    }

    const char *name = buffer_text(&names->name);
    bool by_trait = mangling == MANGLING_RUST_V0 && is_default_method(name, qualified);
    if (append_key(&names->key, by_trait ? qualified : name))
        return;
    /* A comparison in a return type can look just like an opening bracket. */
    AUTO_BUFFER Buffer simpler = {0};
    if (mangling == MANGLING_CPP && demangle(&simpler, raw, false) &&
        append_key(&names->key, buffer_text(&simpler)))
        return;
    span_append(&names->key, (Span){name, name + names_length_without_suffixes(name)});
}

void function_names_free(FunctionNames *names)
{
    buffer_free(&names->name);
    buffer_free(&names->debug_name);
    buffer_free(&names->key);
}
