#include "output/export/export.h"

#include "base/memory.h"
#include "output/export/protobuf.h"
#include "output/export/title.h"

#include <libdeflate.h>
#include <string.h>

/* Field numbers of pprof's profile.proto. */
/* clang-format off */
enum {
    PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
    PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
    PROFILE_COMMENT,
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_TAG };
enum { TAG_KEY = 1, TAG_STRING, TAG_NUMBER };
enum {
    MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINE_FRAMES,
};
enum { SPOT_ID = 1, SPOT_MAPPING, SPOT_ADDRESS, SPOT_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { SYMBOL_ID = 1, SYMBOL_NAME, SYMBOL_SYSTEM_NAME, SYMBOL_FILE, SYMBOL_START_LINE };
/* clang-format on */

enum {
    COMPRESSION_LEVEL = 6
};

/* pprof's Location and Function are called spot and symbol here, as we have those words too. */
typedef struct {
    const Analysis *analysis;
    const Profile *profile;
    Buffer message; /* the whole Profile, whose fields may come in any order */
    Interner strings, spots;
    Map symbols;
    uint64_t *module_limits; /* by module id: past its last address in use, or 0 */
} Encoder;

static uint32_t string_index(Encoder *encoder, const char *text)
{
    return *text ? interner_add_string(&encoder->strings, text, NULL) : 0;
}

static void add_string(Encoder *encoder, Buffer *out, unsigned field, const char *text)
{
    protobuf_number(out, field, string_index(encoder, text));
}

static uint32_t symbol_id(Encoder *encoder, const Link *link)
{
    const Profile *profile = encoder->profile;
    const Label *label = &encoder->analysis->labels.items[link->label];
    const Function *function = &profile->functions.items[label->function];
    const Frame *frame = &profile->frames.items[link->frame];
    Id file = frame->file ? frame->file : function->file;
    uint32_t fresh = (uint32_t)encoder->symbols.count + 1;
    uint32_t id = map_get_or_put(&encoder->symbols, map_pair(link->label, file), fresh);
    if (id != fresh)
        return id;
    AUTO_BUFFER Buffer symbol = {0};
    protobuf_number(&symbol, SYMBOL_ID, id);
    add_string(encoder, &symbol, SYMBOL_NAME, analysis_script_name(encoder->analysis, link->label));
    /* pprof rewrites a name that equals its system name. */
    if (label->kind == LABEL_FUNCTION && strcmp(function->raw, label->name) != 0)
        add_string(encoder, &symbol, SYMBOL_SYSTEM_NAME, function->raw);
    add_string(encoder, &symbol, SYMBOL_FILE, profile->files.items[file].path);
    protobuf_number(&symbol, SYMBOL_START_LINE, file == function->file ? function->line : 0);
    protobuf_nest(&encoder->message, PROFILE_FUNCTION, &symbol);
    return id;
}

/* `links` are the shown frames of one address, outermost first. */
static uint32_t spot_id(Encoder *encoder, const LinkId *links, size_t count, Buffer *spot)
{
    const Link *all = encoder->analysis->links.items;
    const Location *location = &encoder->profile->locations.items[all[*links].location];
    if (location->module && location_kind_is_code(location->kind)) {
        protobuf_number(spot, SPOT_MAPPING, location->module);
        protobuf_number(spot, SPOT_ADDRESS, location->address);
        uint64_t *limit = &encoder->module_limits[location->module];
        *limit = MAX(*limit, location->address + (location->address < UINT64_MAX));
    }
    AUTO_BUFFER Buffer line = {0};
    while (count--) {
        const Link *link = &all[links[count]];
        protobuf_number(&line, LINE_FUNCTION, symbol_id(encoder, link));
        protobuf_number(&line, LINE_NUMBER, encoder->profile->frames.items[link->frame].line);
        protobuf_nest(spot, SPOT_LINE, &line);
    }
    bool is_new;
    uint32_t id = interner_add(&encoder->spots, spot->data, spot->length, &is_new);
    if (is_new) {
        protobuf_number(spot, SPOT_ID, id);
        protobuf_nest(&encoder->message, PROFILE_LOCATION, spot);
    }
    buffer_truncate(spot, 0);
    return id;
}

static bool is_inlined_into(const Link *link, const Link *caller)
{
    return link->marks & MARK_INLINED && link->location == caller->location &&
           link->stack == caller->stack && link->frame > caller->frame;
}

/* `known` holds, by link, the spot that ends in it, or 0. */
static void add_stack(Encoder *encoder, const U32Vec *links, uint32_t *known, Buffer *sample)
{
    const Analysis *analysis = encoder->analysis;
    const Link *all = analysis->links.items;
    AUTO_BUFFER Buffer ids = {0}, spot = {0};
    for (size_t end = links->count, start; end; end = start) {
        const LinkId *items = links->items;
        for (start = end - 1; start && is_inlined_into(&all[items[start]], &all[items[start - 1]]);)
            start--;
        /* The command is a tag already, and no function to the tools that take pprof. */
        if (analysis->labels.items[all[items[start]].label].kind == LABEL_GROUP &&
            group_is_by_name(analysis->shape.group))
            continue;
        uint32_t *id = &known[items[end - 1]];
        if (!*id)
            *id = spot_id(encoder, items + start, end - start, &spot);
        protobuf_varint(&ids, *id);
    }
    protobuf_nest(sample, SAMPLE_LOCATIONS, &ids);
}

static void add_tag(Encoder *encoder, Buffer *sample, const char *key, const char *text,
                    uint32_t number)
{
    if (!*text && !number)
        return;
    AUTO_BUFFER Buffer tag = {0};
    add_string(encoder, &tag, TAG_KEY, key);
    add_string(encoder, &tag, TAG_STRING, text);
    protobuf_number(&tag, TAG_NUMBER, number);
    protobuf_nest(sample, SAMPLE_TAG, &tag);
}

static bool has_periods(const Encoder *encoder)
{
    return encoder->analysis->shape.weight == WEIGHT_PERIOD;
}

static void add_samples(Encoder *encoder)
{
    const Profile *profile = encoder->profile;
    AUTO_FREE uint32_t *known_spots = NEW_ARRAY(uint32_t, encoder->analysis->links.count);
    AUTO_VEC U32Vec links = {0};
    AUTO_BUFFER Buffer sample = {0}, values = {0};
    EACH_ID (total, &profile->totals) {
        Amount amount = analysis_amount(encoder->analysis, total);
        if (!amount.samples)
            continue;
        analysis_trace(encoder->analysis, total, &links);
        add_stack(encoder, &links, known_spots, &sample);
        protobuf_varint(&values, amount.samples);
        if (has_periods(encoder))
            protobuf_varint(&values, amount.weight);
        protobuf_nest(&sample, SAMPLE_VALUES, &values);
        const Thread *thread = &profile->threads.items[profile->totals.items[total].thread];
        const Process *process = &profile->processes.items[thread->process];
        add_tag(encoder, &sample, "thread", thread->name, 0);
        add_tag(encoder, &sample, "tid", "", thread->tid);
        add_tag(encoder, &sample, "process", process->name, 0);
        add_tag(encoder, &sample, "pid", "", process->pid);
        protobuf_nest(&encoder->message, PROFILE_SAMPLE, &sample);
    }
}

static void add_mapping(Encoder *encoder, Id id)
{
    const Module *module = &encoder->profile->modules.items[id];
    bool has_lines = module->symbols == SYMBOLS_LINES;
    AUTO_BUFFER Buffer mapping = {0};
    protobuf_number(&mapping, MAPPING_ID, id);
    protobuf_number(&mapping, MAPPING_LIMIT, encoder->module_limits[id]);
    add_string(encoder, &mapping, MAPPING_FILE, module->path);
    add_string(encoder, &mapping, MAPPING_BUILD_ID, module->build_id);
    /* Every frame has a name, and pprof must not look for others in some local file. */
    protobuf_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    protobuf_number(&mapping, MAPPING_HAS_FILES, has_lines);
    protobuf_number(&mapping, MAPPING_HAS_LINES, has_lines);
    protobuf_number(&mapping, MAPPING_HAS_INLINE_FRAMES, has_lines);
    protobuf_nest(&encoder->message, PROFILE_MAPPING, &mapping);
}

/* pprof takes the first mapping for the main program. */
static void add_mappings(Encoder *encoder)
{
    for (int programs = 1; programs >= 0; programs--) {
        EACH_ID (id, &encoder->profile->modules) {
            const Module *module = &encoder->profile->modules.items[id];
            bool is_program =
                module->kind == MODULE_USER && !strstr(path_base_name(module->path), ".so");
            if (encoder->module_limits[id] && is_program == programs)
                add_mapping(encoder, id);
        }
    }
}

static void add_value_type(Encoder *encoder, unsigned field, const char *type, const char *unit)
{
    /* Values are whole numbers, so fractional counts need a smaller unit. */
    uint32_t scale = encoder->analysis->selection.scale;
    AUTO_FREE char *scaled = scale > 1 ? string_format("1/%u %s", scale, unit) : string_copy(unit);
    AUTO_BUFFER Buffer value_type = {0};
    add_string(encoder, &value_type, VALUE_TYPE, type);
    add_string(encoder, &value_type, VALUE_UNIT, scaled);
    protobuf_nest(&encoder->message, field, &value_type);
}

static void add_value_types(Encoder *encoder)
{
    const Selection *selection = &encoder->analysis->selection;
    const Event *event = &encoder->profile->events.items[selection->event];
    const char *type = event->kind == EVENT_CPU_TIME                          ? "cpu"
                       : !*event->name || strcmp(event->name, "samples") == 0 ? "weight"
                                                                              : event->name;
    const char *unit = selection_unit_name(selection, &encoder->analysis->shape);
    add_value_type(encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
    if (!has_periods(encoder))
        return;
    add_value_type(encoder, PROFILE_SAMPLE_TYPE, type, unit);
    add_value_type(encoder, PROFILE_PERIOD_TYPE, type, unit);
    if (selection->sum.samples)
        protobuf_number(&encoder->message, PROFILE_PERIOD,
                        selection->sum.weight / selection->sum.samples);
}

static void add_time(Encoder *encoder)
{
    const Shape *shape = &encoder->analysis->shape;
    if (encoder->profile->recordings.count != 2)
        return; /* merged recordings share no one span of time */
    const Recording *recording = &encoder->profile->recordings.items[1];
    uint64_t end = shape->to ? MIN(shape->to, recording->duration) : recording->duration;
    if (recording->started)
        protobuf_number(&encoder->message, PROFILE_TIME, recording->started + shape->from);
    protobuf_number(&encoder->message, PROFILE_DURATION, end - MIN(end, shape->from));
}

static Error *write_gzipped(const Buffer *data, FILE *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        memory_exhausted();
    size_t room = libdeflate_gzip_compress_bound(compressor, data->length);
    AUTO_FREE void *packed = memory_alloc(room, 1);
    size_t size = libdeflate_gzip_compress(compressor, data->data, data->length, packed, room);
    libdeflate_free_compressor(compressor);
    if (!size)
        return error_new("cannot compress the profile");
    fwrite(packed, 1, size, out);
    return NULL;
}

Error *export_pprof(const Analysis *analysis, FILE *out)
{
    const Profile *profile = analysis->profile;
    AUTO_FREE uint64_t *limits = NEW_ARRAY(uint64_t, profile->modules.count);
    AUTO_FREE char *title = export_title(analysis);
    Encoder encoder = {.analysis = analysis, .profile = profile, .module_limits = limits};
    add_value_types(&encoder);
    add_samples(&encoder);
    add_mappings(&encoder);
    add_time(&encoder);
    add_string(&encoder, &encoder.message, PROFILE_COMMENT, title);
    protobuf_bytes(&encoder.message, PROFILE_STRING, "", 0);
    VEC_EACH (string, &encoder.strings.keys)
        protobuf_bytes(&encoder.message, PROFILE_STRING, string->bytes, string->length);

    Error *error = write_gzipped(&encoder.message, out);
    buffer_free(&encoder.message);
    interner_free(&encoder.strings);
    interner_free(&encoder.spots);
    map_free(&encoder.symbols);
    return error;
}
