#include "input/records/catalogue.h"

#include "input/records/bounds.h"
#include "input/records/dropped.h"
#include "input/records/event_name.h"

/* Positions in the attribute's bit fields. */
enum {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_USER = 4,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_PRECISE_IP = 15, /* two bits */
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_EXCLUDE_USER_CHAIN = 22,
    FLAG_USE_CLOCK_ID = 25,
};

typedef struct {
    uint8_t bytes[8];
    bool big_endian;
} Flags;

typedef struct {
    uint32_t type, stack_size, clock_id;
    uint64_t config, period, sample_type, read_format, branch_type, user_registers;
    uint16_t max_stack;
    Flags flags;
} Attribute;

void catalogue_init(Catalogue *catalogue)
{
    *catalogue = (Catalogue){0};
    PerfHeader *header = &catalogue->header;
    header->host = header->architecture = header->kernel_release = header->perf_version = "";
    header->command = header->clock = "";
}

void catalogue_free(Catalogue *catalogue)
{
    vec_free(&catalogue->header.events);
    vec_free(&catalogue->header.build_ids);
    vec_free(&catalogue->event_of_counter);
    map_free(&catalogue->counters);
    interner_free(&catalogue->header.build_id_paths);
    arena_free(&catalogue->storage);
}

/* A big-endian compiler fills bit fields from the top of each byte. */
static bool flag(Flags flags, unsigned position)
{
    unsigned bit = flags.big_endian ? 7 - position % 8 : position % 8;
    return flags.bytes[position / 8] >> bit & 1;
}

static uint32_t two_bit_flag(Flags flags, unsigned position)
{
    uint32_t first = flag(flags, position), second = flag(flags, position + 1);
    return flags.big_endian ? first << 1 | second : second << 1 | first;
}

/* Fields that an older, shorter attribute lacks read as 0. */
static Attribute read_attribute(Cursor cursor)
{
    Attribute attribute = {0};
    attribute.type = cursor_u32(&cursor);
    cursor_u32(&cursor); /* size */
    attribute.config = cursor_u64(&cursor);
    attribute.period = cursor_u64(&cursor);
    attribute.sample_type = cursor_u64(&cursor);
    attribute.read_format = cursor_u64(&cursor);
    cursor_read(&cursor, attribute.flags.bytes, sizeof attribute.flags.bytes);
    attribute.flags.big_endian = cursor.swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    cursor_take(&cursor, 24); /* wakeup_events, bp_type, config1, config2 */
    attribute.branch_type = cursor_u64(&cursor);
    attribute.user_registers = cursor_u64(&cursor);
    attribute.stack_size = cursor_u32(&cursor);
    attribute.clock_id = cursor_u32(&cursor);
    cursor_take(&cursor, 12); /* sample_regs_intr, aux_watermark */
    attribute.max_stack = cursor_u16(&cursor);
    return attribute;
}

/* DWARF mode asks every event for an address and a source, whether or not it has them. */
static bool is_of_memory(const Attribute *attribute)
{
    uint64_t fields = attribute->sample_type, config = attribute->config;
    if (attribute->type == EVENT_TYPE_SOFTWARE)
        return fields & SAMPLE_ADDR &&
               (config == SOFTWARE_PAGE_FAULTS || config == SOFTWARE_MINOR_FAULTS ||
                config == SOFTWARE_MAJOR_FAULTS);
    if (attribute->type == EVENT_TYPE_TRACEPOINT || !(fields & (SAMPLE_ADDR | SAMPLE_DATA_SRC)))
        return false;
    return attribute->type != EVENT_TYPE_HARDWARE || !(fields & SAMPLE_STACK_USER) ||
           fields & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT);
}

static PerfEvent describe_event(const Attribute *attribute)
{
    uint64_t fields = attribute->sample_type, config = attribute->config;
    bool by_frequency = flag(attribute->flags, FLAG_FREQUENCY);
    bool is_software = attribute->type == EVENT_TYPE_SOFTWARE;
    return (PerfEvent){
        .type = attribute->type,
        .config = config,
        .period = by_frequency ? 0 : attribute->period,
        .frequency = by_frequency ? attribute->period : 0,
        .user_registers = fields & SAMPLE_REGS_USER ? attribute->user_registers : 0,
        .stack_dump_size = fields & SAMPLE_STACK_USER ? attribute->stack_size : 0,
        .max_stack = attribute->max_stack,
        .precise_ip = two_bit_flag(attribute->flags, FLAG_PRECISE_IP),
        .has_chain = fields & SAMPLE_CALLCHAIN,
        .has_user_chain =
            fields & SAMPLE_CALLCHAIN && !flag(attribute->flags, FLAG_EXCLUDE_USER_CHAIN),
        .has_lbr_stack = fields & SAMPLE_BRANCH_STACK && attribute->branch_type & BRANCH_CALL_STACK,
        .has_branches =
            fields & SAMPLE_BRANCH_STACK && !(attribute->branch_type & BRANCH_CALL_STACK),
        .excludes_kernel = flag(attribute->flags, FLAG_EXCLUDE_KERNEL),
        .is_of_memory = is_of_memory(attribute),
        .is_dummy = is_software && config == SOFTWARE_DUMMY,
        .is_clock = is_software && (config == SOFTWARE_CPU_CLOCK || config == SOFTWARE_TASK_CLOCK),
    };
}

static uint64_t default_weight(const PerfEvent *event)
{
    if (event->frequency && event->is_clock)
        return MAX(1000000000 / event->frequency, 1);
    return MAX(event->period, 1);
}

static EventLayout lay_out(const Attribute *attribute)
{
    uint64_t fields = attribute->sample_type;
    EventLayout layout = {
        .event = describe_event(attribute),
        .sample_type = fields,
        .read_format = attribute->read_format,
        .branch_type = attribute->branch_type,
        .counts_by_thread = flag(attribute->flags, FLAG_INHERIT) && fields & SAMPLE_TID,
        .time_in_sample = NO_FIELD,
        .time_in_trailer = NO_FIELD,
    };
    layout.default_weight = default_weight(&layout.event);
    layout.may_drop = dropped_is_possible(&layout);
    if (fields & SAMPLE_TIME)
        layout.time_in_sample = size_of_fields(fields, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID);
    if (flag(attribute->flags, FLAG_SAMPLE_ID_ALL)) {
        layout.trailer_size =
            size_of_fields(fields, SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID |
                                       SAMPLE_CPU | SAMPLE_IDENTIFIER);
        if (fields & SAMPLE_TIME)
            layout.time_in_trailer = size_of_fields(fields, SAMPLE_TID);
    }
    return layout;
}

static const char *clock_name(const Attribute *attribute)
{
    static const char *const names[] = {
        [0] = "realtime", [1] = "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai"};
    if (!flag(attribute->flags, FLAG_USE_CLOCK_ID))
        return "perf";
    uint32_t id = attribute->clock_id;
    return id < COUNT_OF(names) && names[id] ? names[id] : "";
}

/* perf makes all events agree in these, so the first speaks for the recording. */
static void adopt_first_event(Catalogue *catalogue, const Attribute *attribute)
{
    uint64_t fields = attribute->sample_type;
    catalogue->header.clock = clock_name(attribute);
    catalogue->id_in_sample = NO_FIELD;
    if (fields & SAMPLE_IDENTIFIER) {
        catalogue->id_in_sample = 0;
        catalogue->id_before_end = sizeof(uint64_t);
    } else if (fields & SAMPLE_ID) {
        catalogue->id_in_sample =
            size_of_fields(fields, SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR);
        catalogue->id_before_end =
            size_of_fields(fields, SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU);
    }
}

static void add_counters(Catalogue *catalogue, uint32_t event, Cursor ids)
{
    while (ids.left >= sizeof(uint64_t)) {
        uint32_t fresh = (uint32_t)catalogue->event_of_counter.count + 1;
        if (map_get_or_put(&catalogue->counters, cursor_u64(&ids), fresh) == fresh)
            vec_push(&catalogue->event_of_counter, event);
    }
}

Error *catalogue_add_event(Catalogue *catalogue, Cursor attribute_bytes, Cursor ids)
{
    uint32_t index = (uint32_t)catalogue->header.events.count;
    catalogue->listed_counters += ids.left / sizeof(uint64_t);
    if (index >= PERF_LIMIT_EVENTS || catalogue->listed_counters > PERF_LIMIT_COUNTERS)
        return error_new("the recording passes the limit of %d events or %d counters; record "
                         "fewer events at a time",
                         PERF_LIMIT_EVENTS, PERF_LIMIT_COUNTERS);

    Attribute attribute = read_attribute(attribute_bytes);
    EventLayout *layout = arena_alloc(&catalogue->storage, sizeof *layout);
    *layout = lay_out(&attribute);
    layout->event.index = index;
    AUTO_BUFFER Buffer name = {0};
    event_name_generic(&name, &layout->event, flag(attribute.flags, FLAG_EXCLUDE_USER));
    layout->event.name = arena_string(&catalogue->storage, buffer_text(&name));

    if (index == 0)
        adopt_first_event(catalogue, &attribute);
    catalogue->trouble.has_unknown_fields |= attribute.sample_type > SAMPLE_KNOWN_FIELDS;
    vec_push(&catalogue->header.events, &layout->event);
    add_counters(catalogue, index, ids);
    return NULL;
}

void catalogue_name_event(Catalogue *catalogue, EventLayout *layout, const char *name)
{
    enum {
        LONGEST_NAME = 1024
    };
    PerfEvent *event = &layout->event;
    if (!*name || layout->has_given_name)
        return;
    layout->has_given_name = true;
    event->name = arena_copy(&catalogue->storage, name, strnlen(name, LONGEST_NAME));
    /* Other threads may be reading an event that has samples. */
    if (!layout->has_samples)
        event->is_off_cpu = event->type == EVENT_TYPE_SOFTWARE &&
                            event->config == SOFTWARE_BPF_OUTPUT && !strcmp(name, "offcpu-time");
}

Error *catalogue_add_build_id(Catalogue *catalogue, RawRecord record)
{
    PerfBuildId entry = {.mode = record.misc & MISC_MODE_MASK};
    cursor_u32(&record.body); /* the pid of a guest machine */
    cursor_read(&record.body, entry.bytes, sizeof entry.bytes);
    uint8_t size = cursor_u8(&record.body);
    cursor_take(&record.body, 3);
    const char *path = cursor_string(&record.body);
    entry.may_be_padded = !(record.misc & MISC_BUILD_ID_SIZE);
    entry.size = entry.may_be_padded ? PERF_BUILD_ID_SIZE : size;
    if (record.body.overrun || entry.size > PERF_BUILD_ID_SIZE) {
        catalogue->trouble.bad_records++;
        return NULL;
    }
    if (entry.mode >= PERF_MODE_GUEST_KERNEL || entry.size == 0)
        return NULL;
    if (catalogue->header.build_ids.count >= PERF_LIMIT_BUILD_IDS)
        return error_new("the recording passes the limit of %d build IDs; record with "
                         "--buildid-mmap",
                         PERF_LIMIT_BUILD_IDS);

    bool is_new;
    uint32_t number = interner_add_string(&catalogue->header.build_id_paths, path, &is_new);
    entry.path = interner_key(&catalogue->header.build_id_paths, number);
    if (is_new)
        vec_push(&catalogue->header.build_ids, entry);
    else if (memcmp(catalogue->header.build_ids.items[number - 1].bytes, entry.bytes, entry.size) !=
             0)
        catalogue->trouble.has_rival_build_ids = true;
    return NULL;
}

bool catalogue_is_hybrid(const Catalogue *catalogue)
{
    uint32_t first_unit = 0;
    for (size_t index = 0; index < catalogue->header.events.count; index++) {
        const EventLayout *layout = catalogue_event(catalogue, index);
        uint32_t type = layout->event.type, unit = (uint32_t)(layout->event.config >> 32);
        if (!layout->has_samples || !unit ||
            (type != EVENT_TYPE_HARDWARE && type != EVENT_TYPE_CACHE))
            continue;
        if (first_unit && unit != first_unit)
            return true;
        first_unit = unit;
    }
    return false;
}
