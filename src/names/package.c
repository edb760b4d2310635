#include "names/package.h"

#include "base/memory.h"
#include "names/managed.h"
#include "names/origin.h"
#include "names/types.h"

static Span last_directory(Span path)
{
    const char *slash = span_length(path) ? memrchr(path.start, '/', span_length(path)) : NULL;
    return (Span){slash ? slash + 1 : path.start, path.end};
}

/* The directory that holds the innermost src/, as cargo lays a crate out; or an empty span. */
static Span crate_directory(const char *path)
{
    const char *source = NULL;
    for (const char *at = path; (at = strstr(at, "/src/")); at++)
        source = at;
    return source ? last_directory((Span){path, source}) : (Span){0};
}

/* Returns "regex-syntax" for "regex-syntax-0.6.27". */
static Span without_version(Span directory)
{
    for (const char *at = directory.start; at && at < directory.end; at++) {
        if (*at != '-')
            continue;
        const char *end = at + 1;
        while (end < directory.end && is_digit(*end))
            end++;
        if (end > at + 1 && end < directory.end && *end == '.')
            return (Span){directory.start, at};
    }
    return directory;
}

static void append_crate(Buffer *out, Span directory)
{
    Span name = without_version(directory);
    for (const char *at = name.start; at && at < name.end; at++)
        buffer_add_char(out, *at == '-' ? '_' : *at);
}

/* The directory of a file of the standard library or of a published crate; or an empty span. The
 * standard library takes in stdarch and others, which have src/ directories of their own. */
static Span library_crate(const char *path)
{
    if (!text_ends_with(path, ".rs") || names_origin(NULL, path, NULL) != ORIGIN_LIBRARY)
        return (Span){0};
    if (strstr(path, "library/stdarch/") || strstr(path, "library/portable-simd/"))
        return span_of("core");
    Span directory = crate_directory(path);
    bool is_versioned = without_version(directory).end != directory.end;
    return is_versioned || strstr(path, "library/") || strstr(path, "/vendor/") ? directory
                                                                                : (Span){0};
}

void package_append_file(Buffer *out, const char *path)
{
    const char *name = path_base_name(path);
    Span crate = library_crate(path);
    if (span_is_empty(crate) && span_among(span_of(name), "mod.rs lib.rs"))
        crate = crate_directory(path);
    append_crate(out, crate);
    buffer_format(out, "%s%s", span_is_empty(crate) ? "" : "/", name);
}

static Span root_of_type(Span type)
{
    span_take(&type, "dyn ");
    Span root = {type.start, span_length(type) ? span_word_end(type) : type.end};
    return span_starts((Span){root.end, type.end}, "::") ? root : (Span){0};
}

/* An impl is in the crate of its type or of its trait, and the standard library knows no other. */
static Span root_of_impl(Span word, bool is_mine)
{
    RustImpl impl = rust_impl_read(word);
    Span type = impl.type.kind == TYPE_NAMED ? root_of_type(impl.type.text) : (Span){0};
    Span trait = root_of_type(impl.trait);
    if (span_is_empty(type) || span_is_empty(trait))
        return span_is_empty(type) ? trait : type;
    if (span_among(trait, "core alloc std"))
        return type;
    AUTO_FREE char *member = string_format("%.*s::x", (int)span_length(type), type.start);
    bool is_foreign = span_among(type, "core alloc std") ||
                      (is_mine && names_origin(NULL, NULL, member) == ORIGIN_LIBRARY);
    return is_foreign ? trait : type;
}

static Span native_root(const ParsedName *name, const Function *function)
{
    const NamePart *root = name->parts;
    if (root->kind == PART_IMPL)
        return root_of_impl(root->word, function->origin == ORIGIN_MINE);
    bool is_scope = name->count > 1 && root->kind == PART_WORD && !root->parameters.start &&
                    !part_kind_is_closure(root[1].kind) && root[1].kind != PART_UNNAMED_TYPE;
    if (span_is(root->word, "__rustc")) /* the shims that the compiler writes */
        return span_of("std");
    return is_scope ? root->word : (Span){0};
}

/* Java's package ends before the class, and Go's at the first dot after the last slash. */
static Span managed_root(const ManagedName *name)
{
    if (name->is_script)
        return last_directory(name->file);
    Span package = name->package;
    bool is_java =
        span_ends(package, ".") || span_ends(name->owner, ":") || span_ends(name->owner, ":.");
    if (is_java)
        return (Span){package.start, package.end - !span_is_empty(package)};
    return (Span){package.start, span_find(name->owner, ".")};
}

static void append_package(Buffer *out, const Profile *profile, const Function *function)
{
    if (function->kind != FUNCTION_NAMED || function->origin == ORIGIN_KERNEL)
        return;
    append_crate(out, library_crate(profile->files.items[function->file].path));
    ParsedName native;
    ManagedName managed;
    if (out->length)
        return;
    if (name_parse(span_of(function->key), &native))
        span_append(out, native_root(&native, function));
    else if (managed_parse(span_of(function->key), &managed))
        span_append(out, managed_root(&managed));
}

static const char *module_name(const Profile *profile, const Function *function)
{
    if (function->origin == ORIGIN_KERNEL)
        return "[kernel]";
    if (profile->modules.items[function->module].kind == MODULE_JIT)
        return "[jit]";
    const char *name = path_base_name(profile->modules.items[function->module].path);
    return *name ? name : "[no package]";
}

Packages packages_new(const Profile *profile)
{
    Packages packages = {.numbers = NEW_ARRAY(uint32_t, profile->functions.count)};
    AUTO_FREE uint32_t *by_file = NEW_ARRAY(uint32_t, profile->files.count);
    AUTO_BUFFER Buffer name = {0};
    EACH_ID (id, &profile->functions) {
        const Function *function = &profile->functions.items[id];
        buffer_truncate(&name, 0);
        append_package(&name, profile, function);
        if (name.length)
            by_file[function->file] = packages.numbers[id] =
                interner_add_string(&packages.names, name.data, NULL);
    }
    /* Line tables give an inlined function no path, but a Rust file is in one crate. */
    for (Id id = 0; id < profile->functions.count; id++) {
        const Function *function = &profile->functions.items[id];
        if (!packages.numbers[id] &&
            text_ends_with(profile->files.items[function->file].path, ".rs"))
            packages.numbers[id] = by_file[function->file];
        if (!packages.numbers[id])
            packages.numbers[id] =
                interner_add_string(&packages.names, module_name(profile, function), NULL);
    }
    return packages;
}

void packages_free(Packages *packages)
{
    free(packages->numbers);
    interner_free(&packages->names);
    *packages = (Packages){0};
}
