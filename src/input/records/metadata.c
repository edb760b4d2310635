#include "input/records/metadata.h"

#include "base/bounds.h"
#include "base/buffer.h"
#include "input/records/tracepoints.h"

enum {
    SMALLEST_ATTRIBUTE = 64,
    UPDATE_NAME = 2
};

/* A length, then a string padded to it. */
static const char *take_string(Cursor *cursor)
{
    Cursor padded = cursor_slice(cursor, cursor_u32(cursor));
    return cursor_string(&padded);
}

/* The first value stays, so that a stream which repeats itself takes no more memory. */
static void set_once(Catalogue *catalogue, const char **fact, const char *text)
{
    if (!**fact && *text)
        *fact = arena_copy(&catalogue->storage, text, strnlen(text, LIMIT_NAME_LENGTH));
}

static void read_command_line(Catalogue *catalogue, Cursor section)
{
    AUTO_BUFFER Buffer line = {0};
    uint32_t count = cursor_u32(&section);
    for (; count > 0 && section.left > 0 && line.length < LIMIT_NAME_LENGTH; count--)
        buffer_format(&line, "%s%.*s", line.length ? " " : "", LIMIT_NAME_LENGTH,
                      take_string(&section));
    set_once(catalogue, &catalogue->header.command, buffer_text(&line));
}

static void read_event_names(Catalogue *catalogue, Cursor section)
{
    uint32_t count = cursor_u32(&section), attribute_size = cursor_u32(&section);
    for (uint32_t index = 0; index < count; index++) {
        cursor_take(&section, attribute_size);
        uint32_t id_count = cursor_u32(&section);
        const char *name = take_string(&section);
        Cursor ids = cursor_slice(&section, (uint64_t)id_count * sizeof(uint64_t));
        if (section.overrun)
            return;
        EventLayout *layout = id_count ? catalogue_find(catalogue, cursor_u64(&ids)) : NULL;
        if (!layout && count == catalogue->header.events.count)
            layout = catalogue_event(catalogue, index);
        if (layout)
            catalogue_name_event(catalogue, layout, name);
    }
}

static Error *read_build_ids(Catalogue *catalogue, Cursor section)
{
    while (section.left > 0) {
        RawRecord record = raw_record_take(&section);
        if (section.overrun)
            catalogue->trouble.lacks_features = true;
        else
            TRY(catalogue_add_build_id(catalogue, record));
    }
    return NULL;
}

static void read_clock_data(PerfHeader *header, Cursor section)
{
    uint32_t version = cursor_u32(&section);
    cursor_u32(&section); /* the clock's ID, which the events have too */
    uint64_t wall_time = cursor_u64(&section), time = cursor_u64(&section);
    if (version == 1 && !section.overrun) {
        header->reference_wall_time = wall_time;
        header->reference_time = time;
    }
}

Error *metadata_read_feature(Catalogue *catalogue, uint64_t feature, Cursor section)
{
    PerfHeader *header = &catalogue->header;
    switch (feature) {
    case FEATURE_BUILD_ID:
        return read_build_ids(catalogue, section);
    case FEATURE_TRACING_DATA:
        tracepoints_read(catalogue, section);
        break;
    case FEATURE_HOSTNAME:
        set_once(catalogue, &header->host, take_string(&section));
        break;
    case FEATURE_OS_RELEASE:
        set_once(catalogue, &header->kernel_release, take_string(&section));
        break;
    case FEATURE_VERSION:
        set_once(catalogue, &header->perf_version, take_string(&section));
        break;
    case FEATURE_ARCH:
        set_once(catalogue, &header->architecture, take_string(&section));
        break;
    case FEATURE_CPU_COUNT:
        cursor_u32(&section); /* those available; those online follow */
        header->cpus = cursor_u32(&section);
        break;
    case FEATURE_COMMAND_LINE:
        read_command_line(catalogue, section);
        break;
    case FEATURE_EVENT_DESC:
        read_event_names(catalogue, section);
        break;
    case FEATURE_CLOCK_DATA:
        read_clock_data(header, section);
        break;
    default:
        break;
    }
    return NULL;
}

static Error *read_attribute_record(Catalogue *catalogue, Cursor body)
{
    Cursor start = body;
    cursor_u32(&start); /* type */
    uint32_t size = cursor_u32(&start);
    Cursor attribute = cursor_slice(&body, size ? size : SMALLEST_ATTRIBUTE);
    if (attribute.left >= SMALLEST_ATTRIBUTE)
        return catalogue_add_event(catalogue, attribute, body);
    catalogue->trouble.bad_records++;
    return NULL;
}

static void read_event_update(Catalogue *catalogue, Cursor body)
{
    uint64_t what = cursor_u64(&body);
    EventLayout *layout = catalogue_find(catalogue, cursor_u64(&body));
    if (layout && what == UPDATE_NAME)
        catalogue_name_event(catalogue, layout, cursor_string(&body));
}

Error *metadata_read_record(Catalogue *catalogue, RawRecord record)
{
    switch (record.type) {
    case RECORD_ATTR:
        return read_attribute_record(catalogue, record.body);
    case RECORD_BUILD_ID:
        return catalogue_add_build_id(catalogue, record);
    case RECORD_TRACING_DATA:
        return metadata_read_feature(catalogue, FEATURE_TRACING_DATA, record.body);
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&record.body);
        return metadata_read_feature(catalogue, feature, record.body);
    }
    case RECORD_EVENT_UPDATE:
        read_event_update(catalogue, record.body);
        return NULL;
    default:
        return NULL;
    }
}
