#include "output/export/export.h"

#include "base/memory.h"
#include "output/export/gzip.h"
#include "output/export/shown.h"
#include "output/export/title.h"
#include "src/input/pprof/profile.pb-c.h"

#include <string.h>

/* pprof's Location and Function are called spot and symbol here, as we have those words too. */
typedef struct {
    const Analysis *analysis;
    const Profile *profile;
    VEC(uint8_t) message; /* the whole Profile, whose fields may come in any order */
    Interner strings, spots;
    Map symbols;
    uint64_t *module_limits; /* by module id: past its last address in use, or 0 */
} Encoder;

static uint32_t string_index(Encoder *encoder, const char *text)
{
    return *text ? interner_add_string(&encoder->strings, text, NULL) : 0;
}

/* Messages that follow each other are read as one, so no more than a row is held unpacked. */
static void append(Encoder *encoder, Pprof__Profile part)
{
    part.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor);
    size_t end = encoder->message.count;
    vec_reserve(&encoder->message, end + pprof__profile__get_packed_size(&part));
    encoder->message.count += pprof__profile__pack(&part, encoder->message.items + end);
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
    Pprof__Function symbol = PPROF__FUNCTION__INIT, *rows = &symbol;
    symbol.id = id;
    symbol.name = string_index(encoder, analysis_script_name(encoder->analysis, link->label));
    /* pprof rewrites a name that equals its system name. */
    if (label->kind == LABEL_FUNCTION && strcmp(function->raw, label->name) != 0)
        symbol.system_name = string_index(encoder, function->raw);
    symbol.file = string_index(encoder, profile->files.items[file].path);
    symbol.start_line = file == function->file ? function->line : 0;
    append(encoder, (Pprof__Profile){.n_functions = 1, .functions = &rows});
    return id;
}

/* `links` are the shown frames of one address, outermost first. */
static uint32_t spot_id(Encoder *encoder, const LinkId *links, size_t count)
{
    const Link *all = encoder->analysis->links.items;
    const Location *location = &encoder->profile->locations.items[all[*links].location];
    Pprof__Location spot = PPROF__LOCATION__INIT, *rows = &spot;
    if (location->module && location_kind_is_code(location->kind)) {
        spot.mapping = location->module;
        spot.address = location->address;
        uint64_t *limit = &encoder->module_limits[location->module];
        *limit = MAX(*limit, location->address + (location->address < UINT64_MAX));
    }
    AUTO_FREE Pprof__Line *lines = NEW_ARRAY(Pprof__Line, count);
    AUTO_FREE Pprof__Line **chain = NEW_ARRAY(Pprof__Line *, count);
    for (size_t at = 0; at < count; at++) {
        const Link *link = &all[links[count - 1 - at]];
        pprof__line__init(chain[at] = &lines[at]);
        lines[at].function = symbol_id(encoder, link);
        lines[at].line = encoder->profile->frames.items[link->frame].line;
    }
    spot.lines = chain;
    spot.n_lines = count;
    AUTO_FREE uint8_t *key = memory_alloc(pprof__location__get_packed_size(&spot), 1);
    bool is_new;
    spot.id = interner_add(&encoder->spots, key, pprof__location__pack(&spot, key), &is_new);
    if (is_new)
        append(encoder, (Pprof__Profile){.n_locations = 1, .locations = &rows});
    return (uint32_t)spot.id;
}

static bool is_inlined_into(const Link *link, const Link *caller)
{
    return link->marks & MARK_INLINED && link->location == caller->location &&
           link->stack == caller->stack && link->frame > caller->frame;
}

/* `known` holds, by link, the spot that ends in it, or 0. */
static void find_spots(Encoder *encoder, const U32Vec *links, uint32_t *known, U64Vec *ids)
{
    const Analysis *analysis = encoder->analysis;
    const Link *all = analysis->links.items;
    ids->count = 0;
    for (size_t end = links->count, start; end; end = start) {
        const LinkId *items = links->items;
        for (start = end - 1; start && is_inlined_into(&all[items[start]], &all[items[start - 1]]);)
            start--;
        /* The command is a tag already, and no function to the tools that take pprof. */
        if (shown_is_thread_group(analysis, &all[items[start]]) &&
            group_is_by_name(analysis->shape.group))
            continue;
        uint32_t *id = &known[items[end - 1]];
        if (!*id)
            *id = spot_id(encoder, items + start, end - start);
        vec_push(ids, *id);
    }
}

/* The sample has room for the tag. */
static void add_tag(Encoder *encoder, Pprof__Sample *sample, const char *key, const char *text,
                    uint32_t number)
{
    if (!*text && !number)
        return;
    Pprof__Label *tag = sample->labels[sample->n_labels++];
    pprof__label__init(tag);
    tag->key = string_index(encoder, key);
    tag->text = string_index(encoder, text);
    tag->number = number;
}

static bool has_periods(const Encoder *encoder)
{
    return encoder->analysis->shape.weight == WEIGHT_PERIOD;
}

static void add_samples(Encoder *encoder)
{
    const Profile *profile = encoder->profile;
    AUTO_FREE uint32_t *known_spots = NEW_ARRAY(uint32_t, analysis_link_count(encoder->analysis));
    AUTO_VEC U32Vec links = {0};
    AUTO_VEC U64Vec spots = {0};
    Pprof__Label tags[4], *tag_rows[] = {tags, tags + 1, tags + 2, tags + 3};
    EACH_ID (total, &profile->totals) {
        Amount amount = analysis_amount(encoder->analysis, total);
        if (!amount.samples)
            continue;
        analysis_trace(encoder->analysis, total, &links);
        find_spots(encoder, &links, known_spots, &spots);
        int64_t values[] = {(int64_t)amount.samples, (int64_t)amount.weight};
        Pprof__Sample sample = PPROF__SAMPLE__INIT, *rows = &sample;
        sample.locations = spots.items;
        sample.n_locations = spots.count;
        sample.values = values;
        sample.n_values = 1 + has_periods(encoder);
        sample.labels = tag_rows;
        const Thread *thread = &profile->threads.items[profile->totals.items[total].thread];
        const Process *process = &profile->processes.items[thread->process];
        add_tag(encoder, &sample, "thread", thread->name, 0);
        add_tag(encoder, &sample, "tid", "", thread->tid);
        add_tag(encoder, &sample, "process", process->name, 0);
        add_tag(encoder, &sample, "pid", "", process->pid);
        append(encoder, (Pprof__Profile){.n_samples = 1, .samples = &rows});
    }
}

static void add_mapping(Encoder *encoder, Id id)
{
    const Module *module = &encoder->profile->modules.items[id];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *rows = &mapping;
    mapping.id = id;
    mapping.limit = encoder->module_limits[id];
    mapping.file = string_index(encoder, module->path);
    mapping.build_id = string_index(encoder, module->build_id);
    /* Every frame has a name, and pprof must not look for others in some local file. */
    mapping.has_functions = true;
    mapping.has_files = mapping.has_lines = mapping.has_inline_frames =
        module->symbols == SYMBOLS_LINES;
    append(encoder, (Pprof__Profile){.n_mappings = 1, .mappings = &rows});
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

static Pprof__ValueType value_type(Encoder *encoder, const char *type, const char *unit)
{
    /* Values are whole numbers, so fractional counts need a smaller unit. */
    uint32_t scale = encoder->analysis->selection.scale;
    AUTO_FREE char *scaled = scale > 1 ? string_format("1/%u %s", scale, unit) : string_copy(unit);
    Pprof__ValueType row = PPROF__VALUE_TYPE__INIT;
    row.type = string_index(encoder, type);
    row.unit = string_index(encoder, scaled);
    return row;
}

static void add_value_types(Encoder *encoder)
{
    const Selection *selection = &encoder->analysis->selection;
    const Event *event = &encoder->profile->events.items[selection->event];
    const char *type = event->kind == EVENT_CPU_TIME                          ? "cpu"
                       : !*event->name || strcmp(event->name, "samples") == 0 ? "weight"
                                                                              : event->name;
    const char *unit = selection_unit_name(selection, &encoder->analysis->shape);
    Pprof__ValueType samples = value_type(encoder, "samples", "count"), weights;
    Pprof__ValueType *rows[] = {&samples, &weights};
    Pprof__Profile part = {.n_sample_types = 1 + has_periods(encoder), .sample_types = rows};
    if (has_periods(encoder)) {
        weights = value_type(encoder, type, unit);
        part.period_type = &weights;
        part.period = (int64_t)(selection->sum.weight / MAX(selection->sum.samples, 1));
    }
    append(encoder, part);
}

static void add_time(Encoder *encoder)
{
    const Shape *shape = &encoder->analysis->shape;
    if (encoder->profile->recordings.count != 2)
        return; /* merged recordings share no one span of time */
    const Recording *recording = &encoder->profile->recordings.items[1];
    uint64_t end = shape->to ? MIN(shape->to, recording->duration) : recording->duration;
    append(encoder,
           (Pprof__Profile){.time = recording->started ? recording->started + shape->from : 0,
                            .duration = end - MIN(end, shape->from)});
}

static void add_strings(Encoder *encoder)
{
    append(encoder, (Pprof__Profile){.n_strings = 1, .strings = &(ProtobufCBinaryData){0}});
    VEC_EACH (string, &encoder->strings.keys) {
        ProtobufCBinaryData row = {string->length, (uint8_t *)string->bytes};
        append(encoder, (Pprof__Profile){.n_strings = 1, .strings = &row});
    }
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
    uint64_t comment = string_index(&encoder, title);
    append(&encoder, (Pprof__Profile){.n_comments = 1, .comments = &comment});
    add_strings(&encoder);

    Error *error = gzip_write(encoder.message.items, encoder.message.count, out);
    vec_free(&encoder.message);
    interner_free(&encoder.strings);
    interner_free(&encoder.spots);
    map_free(&encoder.symbols);
    return error;
}
