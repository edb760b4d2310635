#include "input/pprof/places.h"

#include "base/memory.h"
#include "names/origin.h"

#include <ctype.h>

static ModuleKind kind_of(const char *path)
{
    if (text_starts_with(path, "[kernel") || text_ends_with(path, ".ko") ||
        text_starts_with(path_base_name(path), "vmlinux"))
        return MODULE_KERNEL;
    return strcmp(path, "[vdso]") == 0 ? MODULE_VDSO : MODULE_USER;
}

/* Some writers put an identifier of their own there, which finds no file. */
static char *build_id_of(const char *text)
{
    char *build_id = string_copy(text[strspn(text, "0123456789abcdefABCDEF")] ? "" : text);
    for (char *digit = build_id; *digit; digit++)
        *digit = (char)tolower(*digit);
    return build_id;
}

static Id add_module(Places *places, const Pprof__Mapping *mapping, bool has_names)
{
    Profile *profile = places->builder->profile;
    const char *path = message_text(places->message, mapping->file);
    AUTO_FREE char *build_id = build_id_of(message_text(places->message, mapping->build_id));
    AUTO_FREE char *key = string_format("%d %s %s", has_names, build_id, path);
    Id *id = row_index_slot(&places->modules, key, strlen(key));
    if (!*id) {
        ModuleKind kind = kind_of(path);
        bool has_offsets = !has_names && kind != MODULE_KERNEL && (*path || *build_id);
        Module module = {.path = profile_text(profile, path),
                         .build_id = profile_text(profile, build_id),
                         .symbol_source = has_names ? "the profile" : "",
                         .advice = "",
                         .kind = kind,
                         .addressing = has_offsets ? ADDRESSING_OFFSET : ADDRESSING_ABSOLUTE,
                         .symbols = has_names ? SYMBOLS_NAMES : SYMBOLS_NONE};
        *id = table_add(&profile->modules, module);
    }
    return *id;
}

static Id module_of(Places *places, const Pprof__Location *location, bool has_names)
{
    if (!location->mapping)
        return 0;
    uint64_t key = map_pair((uint32_t)location->mapping, has_names);
    if (!map_get(&places->known_modules, key))
        map_put(&places->known_modules, key,
                add_module(places, places->message->profile->mappings[location->mapping - 1],
                           has_names));
    return map_get(&places->known_modules, key);
}

static uint32_t line_of(int64_t line)
{
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

/* As our own export writes them. */
static bool is_marker(const char *name)
{
    return span_among(span_of(name), "[unknown] [truncated]") ||
           text_starts_with(name, "[unknown ") || strcmp(name, "[missing caller]") == 0 ||
           strcmp(name, "[no frames]") == 0;
}

/* Whether the writer made a name to show, rather than just demangle the symbol. */
static bool was_shortened(Places *places, const char *name, const char *raw)
{
    enum {
        LONGEST_SHORT_NAME = 80
    };
    if (strcmp(name, raw) == 0 || strlen(name) > LONGEST_SHORT_NAME || strchr(name, '<'))
        return false;
    names_describe(&places->names, raw, NULL);
    return strcmp(name, buffer_text(&places->names.name)) != 0;
}

static Id add_function(Places *places, Id module, const char *name, const char *raw)
{
    Profile *profile = places->builder->profile;
    Function row = {.module = module, .raw = profile_text(profile, raw), .debug_name = ""};
    if (is_marker(name)) {
        row.kind = FUNCTION_MARKER;
        row.name = row.key = row.raw = profile_text(profile, name);
    } else if (was_shortened(places, name, raw)) {
        /* See is_given in names/short.c. */
        row.name = row.key = row.debug_name = profile_text(profile, name);
    } else {
        names_describe(&places->names, name, NULL);
        row.name = profile_text(profile, buffer_text(&places->names.name));
        row.key = profile_text(profile, buffer_text(&places->names.key));
    }
    return table_add(&profile->functions, row);
}

/* A function is its names. pprof repeats it for each file that its lines are in, and the entry
 * with a start line is the definition's. */
static Id function_of(Places *places, Id module, const Pprof__Function *function, Id file)
{
    Profile *profile = places->builder->profile;
    const char *name = message_text(places->message, function->name);
    const char *raw = message_text(places->message, function->system_name);
    raw = *raw ? raw : *name ? name : "[unknown]";
    name = *name ? name : raw;
    AUTO_FREE char *key = string_format("%u %zu %s%s", module, strlen(name), name, raw);
    Id *id = row_index_slot(&places->functions, key, strlen(key));
    bool is_new = !*id;
    if (is_new)
        *id = add_function(places, module, name, raw);
    Function *row = &profile->functions.items[*id];
    if (is_new || (!row->line && line_of(function->start_line))) {
        row->file = file;
        row->line = line_of(function->start_line);
        row->origin = names_origin(module ? &profile->modules.items[module] : NULL,
                                   profile->files.items[file].path, row->name);
    }
    return *id;
}

/* The function's frame without a line or a caller. */
static Frame bare_frame(Places *places, Id module, uint64_t number)
{
    uint64_t key = map_pair(module, (uint32_t)number);
    if (!map_get(&places->known_frames, key)) {
        const Pprof__Function *function = places->message->profile->functions[number - 1];
        Id file = builder_file(places->builder, message_text(places->message, function->file));
        Frame frame = {.function = function_of(places, module, function, file), .file = file};
        vec_push(&places->bare_frames, frame);
        map_put(&places->known_frames, key, (uint32_t)places->bare_frames.count);
    }
    return places->bare_frames.items[map_get(&places->known_frames, key) - 1];
}

static bool has_names(const Message *message, const Pprof__Location *location)
{
    for (size_t at = 0; at < location->n_lines; at++) {
        const Pprof__Function *function =
            message->profile->functions[location->lines[at]->function - 1];
        if (*message_text(message, function->name) || *message_text(message, function->system_name))
            return true;
    }
    return false;
}

static Id add_named(Places *places, const Pprof__Location *location, bool is_leaf)
{
    Location row = {.address = location->address,
                    .module = module_of(places, location, true),
                    .kind = is_leaf ? LOCATION_INSTRUCTION : LOCATION_RETURN};
    for (size_t at = location->n_lines; at--;) {
        Frame frame = bare_frame(places, row.module, location->lines[at]->function);
        frame.caller = row.frame;
        frame.line = frame.file ? line_of(location->lines[at]->line) : 0;
        row.frame = builder_frame(places->builder, frame);
        if (frame.line && row.module)
            places->builder->profile->modules.items[row.module].symbols = SYMBOLS_LINES;
    }
    return builder_location(places->builder, row);
}

/* For a caller, some writers give the return address and some the byte before it. One byte less is
 * within the call either way, but it is no return address that a stack could be checked by. */
static Id add_unnamed(Places *places, const Pprof__Location *location, bool is_leaf)
{
    Location row = {.address = location->address - (!is_leaf && location->address),
                    .module = module_of(places, location, false),
                    .kind = LOCATION_INSTRUCTION};
    const Module *module = &places->builder->profile->modules.items[row.module];
    if (row.module && module->addressing == ADDRESSING_OFFSET) {
        const Pprof__Mapping *mapping = places->message->profile->mappings[location->mapping - 1];
        row.address += mapping->file_offset - mapping->start;
    }
    row.frame = builder_unknown_frame(places->builder, row.module,
                                      names_origin(row.module ? module : NULL, NULL, NULL));
    return builder_location(places->builder, row);
}

Id places_stack(Places *places, const Pprof__Sample *sample)
{
    Id stack = 0;
    for (size_t at = sample->n_locations; at--;) {
        const Pprof__Location *location =
            places->message->profile->locations[sample->locations[at] - 1];
        uint64_t key = map_pair((uint32_t)sample->locations[at], at == 0);
        Id id = map_get(&places->known_locations, key);
        if (!id) {
            id = has_names(places->message, location) ? add_named(places, location, at == 0)
                                                      : add_unnamed(places, location, at == 0);
            map_put(&places->known_locations, key, id);
        }
        stack = builder_stack(places->builder, stack, id);
    }
    return stack;
}

void places_free(Places *places)
{
    row_index_free(&places->modules);
    row_index_free(&places->functions);
    map_free(&places->known_modules);
    map_free(&places->known_frames);
    map_free(&places->known_locations);
    vec_free(&places->bare_frames);
    function_names_free(&places->names);
}
