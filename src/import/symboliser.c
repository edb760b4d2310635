#include "import/symboliser.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "import/function_maker.h"
#include "names/origin.h"
#include "symbols/cfi.h"

#include <string.h>

#define STAGE "naming addresses"

/* Counts of a module's locations. */
typedef struct {
    size_t places, with_lines, reused;
    bool is_changed;
} Coverage;

struct Symboliser {
    ProfileBuilder *builder;
    Binary *const *binaries;
    unsigned jobs;
    const Progress *progress;
    Id next_location;
    FunctionMaker functions;
    VEC(Coverage) coverage; /* by module */
    Map frames_by_scope;    /* the frame of the call that an InlineScope was inlined at */
};

typedef struct {
    U32Vec locations, modules; /* of each place */
    VEC(CodePlace) places;
} Work;

Symboliser *symboliser_new(ProfileBuilder *builder, unsigned jobs, const Progress *progress)
{
    Symboliser *symboliser = NEW(Symboliser);
    *symboliser = (Symboliser){builder, NULL, jobs, progress, 1, .functions.builder = builder};
    return symboliser;
}

static Id unknown_frame(const Symboliser *symboliser, Id module)
{
    const Module *row = &symboliser->builder->profile->modules.items[module];
    return builder_unknown_frame(symboliser->builder, module, names_origin(row, NULL, NULL));
}

static void collect_work(Symboliser *symboliser, Work *work)
{
    Profile *profile = symboliser->builder->profile;
    for (; symboliser->next_location < profile->locations.count; symboliser->next_location++) {
        Location *location = &profile->locations.items[symboliser->next_location];
        if (location->frame)
            continue;
        Binary *binary = symboliser->binaries[location->module];
        if (!binary) {
            location->frame = unknown_frame(symboliser, location->module);
            continue;
        }
        uint64_t address = location->address - (location->kind == LOCATION_RETURN);
        vec_push(&work->locations, symboliser->next_location);
        vec_push(&work->modules, location->module);
        vec_push(&work->places,
                 (CodePlace){.binary = binary, .address = address, .version = location->version});
    }
}

static uint64_t scope_key(const InlineScope *scope, Id physical)
{
    return hash_mix(physical) ^ (uintptr_t)scope;
}

/* The frame at a file and line within a scope, whose outer frames are known. */
static Id frame_within(Symboliser *symboliser, Id module, Id physical, const InlineScope *scope,
                       const char *file, uint32_t line)
{
    FunctionMaker *maker = &symboliser->functions;
    Frame frame = {.function = physical, .file = function_maker_file(maker, file), .line = line};
    if (scope && scope->outer) {
        frame.caller = map_get(&symboliser->frames_by_scope, scope_key(scope, physical));
        frame.function = function_maker_inlined(maker, module, scope->definition);
    }
    return builder_frame(symboliser->builder, frame);
}

static Id innermost_frame(Symboliser *symboliser, Id module, Id physical, const CodePlace *place)
{
    const InlineScope *unseen[LIMIT_INLINE_DEPTH];
    size_t count = 0;
    for (const InlineScope *scope = place->scope; scope && scope->outer; scope = scope->outer) {
        if (map_get(&symboliser->frames_by_scope, scope_key(scope, physical)))
            break;
        unseen[count++] = scope;
    }
    while (count) {
        const InlineScope *call = unseen[--count];
        Id frame = frame_within(symboliser, module, physical, call->outer, call->call_file,
                                call->call_line);
        map_put(&symboliser->frames_by_scope, scope_key(call, physical), frame);
    }
    return frame_within(symboliser, module, physical, place->scope, place->file, place->line);
}

static void count_coverage(Symboliser *symboliser, Id module, const CodePlace *place)
{
    Coverage *coverage = &symboliser->coverage.items[module];
    coverage->is_changed = true;
    if (place->symbol && place->symbol->is_stub)
        return;
    coverage->places++;
    coverage->with_lines += place->file != NULL;
    coverage->reused += binary_reused_address(place->binary, place->address);
}

static uint32_t offset_without_symbol(const CodePlace *place, const Location *location)
{
    uint64_t start, end;
    bool is_bounded = cfi_function_range(place->binary, place->address, &start, &end);
    return is_bounded ? (uint32_t)(location->address - start) : 0;
}

static void make_frames(Symboliser *symboliser, const Work *work)
{
    FunctionMaker *maker = &symboliser->functions;
    const CodePlace *places = work->places.items;
    const Id *modules = work->modules.items;
    size_t count = work->places.count;
    function_maker_observe(maker, places, modules, count, symboliser->jobs);
    AUTO_FREE Id *physical = NEW_ARRAY(Id, count);
    for (size_t at = 0; at < count; at++) {
        physical[at] = function_maker_physical(maker, modules[at], &places[at]);
        count_coverage(symboliser, modules[at], &places[at]);
    }
    Location *locations = symboliser->builder->profile->locations.items;
    for (size_t at = 0; at < count; at++) {
        Location *location = &locations[work->locations.items[at]];
        location->frame = physical[at]
                              ? innermost_frame(symboliser, modules[at], physical[at], &places[at])
                              : unknown_frame(symboliser, modules[at]);
        location->offset = physical[at] ? 0 : offset_without_symbol(&places[at], location);
    }
    function_maker_describe(maker, symboliser->jobs);
}

static void update_text(Profile *profile, const char **text, const char *value)
{
    if (!*text || strcmp(*text, value) != 0)
        *text = profile_text(profile, value);
}

/* Start-up code or a standard library may bring debug info to a program that has none, so most
 * addresses must have lines. A few prove nothing: stubs and start-up code never have any. */
static bool has_debug_info(Binary *binary, const Coverage *coverage)
{
    enum {
        FEW_ADDRESSES = 4
    };
    if (coverage->places <= FEW_ADDRESSES)
        return binary_symbol_level(binary) == SYMBOLS_LINES;
    return coverage->with_lines * 2 >= coverage->places;
}

static void describe_module(Symboliser *symboliser, Id id)
{
    Profile *profile = symboliser->builder->profile;
    Module *module = &profile->modules.items[id];
    Coverage *coverage = &symboliser->coverage.items[id];
    coverage->is_changed = false;
    bool has_lines = has_debug_info(symboliser->binaries[id], coverage);
    AUTO_BUFFER Buffer source = {0};
    AUTO_BUFFER Buffer advice = {0};
    module->symbols =
        binary_describe_symbols(symboliser->binaries[id], has_lines, &source, &advice);
    if (coverage->reused && !advice.length)
        buffer_format(
            &advice,
            "%s of its %s sampled addresses held different code at different times, and "
            "bear the last name: have the runtime write a jitdump, and record with -k mono",
            text_count(coverage->reused).text, text_count(coverage->places).text);
    update_text(profile, &module->symbol_source, buffer_text(&source));
    update_text(profile, &module->advice, buffer_text(&advice));
}

static void work_free(Work *work)
{
    vec_free(&work->locations);
    vec_free(&work->modules);
    vec_free(&work->places);
}

Error *symboliser_run(Symboliser *symboliser, Binary *const *binaries)
{
    symboliser->binaries = binaries;
    Profile *profile = symboliser->builder->profile;
    if (symboliser->next_location == profile->locations.count)
        return NULL;
    TRY(progress_update(symboliser->progress, STAGE, 0, 0));
    SCOPED(work_free) Work work = {0};
    collect_work(symboliser, &work);
    addr2line_resolve(work.places.items, work.places.count, symboliser->jobs);
    vec_resize(&symboliser->coverage, profile->modules.count);
    make_frames(symboliser, &work);
    EACH_ID (id, &profile->modules)
        if (symboliser->coverage.items[id].is_changed)
            describe_module(symboliser, id);
    return progress_update(symboliser->progress, STAGE, work.places.count, work.places.count);
}

void symboliser_forget(Symboliser *symboliser, const bool *modules)
{
    Profile *profile = symboliser->builder->profile;
    for (Id id = symboliser->next_location; --id;) {
        if (modules[profile->locations.items[id].module]) {
            profile->locations.items[id].frame = 0;
            symboliser->next_location = id;
        }
    }
    EACH_ID (id, &symboliser->coverage)
        if (modules[id])
            symboliser->coverage.items[id] = (Coverage){0};
}

static Error *name_new_locations(void *context)
{
    Symboliser *symboliser = context;
    return symboliser_run(symboliser, symboliser->binaries);
}

LocationNamer symboliser_namer(Symboliser *symboliser)
{
    return (LocationNamer){name_new_locations, symboliser};
}

void symboliser_free(Symboliser *symboliser)
{
    if (!symboliser)
        return;
    function_maker_free(&symboliser->functions);
    vec_free(&symboliser->coverage);
    map_free(&symboliser->frames_by_scope);
    free(symboliser);
}
