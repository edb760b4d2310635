#include "input/records/tracepoints.h"

#include "base/memory.h"
#include "input/records/bounds.h"

#include <limits.h>
#include <traceevent/event-parse.h>

static Cursor take_file(Cursor *data)
{
    return cursor_slice(data, cursor_u64(data));
}

/* Leaves the cursor at the count of subsystems. */
static bool skip_preamble(Cursor *data)
{
    static const char magic[10] = {0x17, 0x08, 0x44, 't', 'r', 'a', 'c', 'i', 'n', 'g'};
    const uint8_t *start = cursor_take(data, sizeof magic);
    if (!start || memcmp(start, magic, sizeof magic) != 0)
        return false;
    cursor_string(data);  /* version */
    cursor_take(data, 6); /* byte order, size of a long, size of a page */
    for (int header = 0; header < 2; header++) {
        cursor_string(data);
        take_file(data);
    }
    for (uint32_t count = cursor_u32(data); count > 0 && !data->overrun; count--)
        take_file(data); /* ftrace's own formats */
    return !data->overrun;
}

/* The format ends with a C expression for printing, which the library need not see. */
static void add_format(struct tep_handle *formats, const char *subsystem, Cursor text)
{
    static const char ending[] = "print fmt:";
    size_t size = MIN(text.left, PERF_LIMIT_FORMAT_SIZE);
    const uint8_t *end = size ? memmem(text.at, size, ending, strlen(ending)) : NULL;
    if (size && tep_get_events_count(formats) < PERF_LIMIT_EVENTS)
        tep_parse_event(formats, (const char *)text.at, end ? (size_t)(end - text.at) : size,
                        subsystem);
}

static void adopt_format(Catalogue *catalogue, EventLayout *layout)
{
    PerfEvent *event = &layout->event;
    if (event->type != EVENT_TYPE_TRACEPOINT || event->config > INT_MAX)
        return;
    struct tep_event *format = tep_find_event(catalogue->formats, (int)event->config);
    if (format && !layout->has_given_name) {
        AUTO_FREE char *name = string_format("%s:%.127s", format->system, format->name);
        event->name = arena_string(&catalogue->storage, name);
    }
    if (!layout->has_samples)
        event->format = format;
}

void tracepoints_read(Catalogue *catalogue, Cursor data)
{
    if (catalogue->formats || !skip_preamble(&data))
        return;
    tep_set_loglevel(TEP_LOG_NONE);
    if (!(catalogue->formats = tep_alloc()))
        memory_exhausted();
    for (uint32_t subsystems = cursor_u32(&data); subsystems > 0 && !data.overrun; subsystems--) {
        AUTO_FREE char *subsystem = string_format("%.127s", cursor_string(&data));
        for (uint32_t formats = cursor_u32(&data); formats > 0 && !data.overrun; formats--)
            add_format(catalogue->formats, subsystem, take_file(&data));
    }
    for (size_t index = 0; index < catalogue->header.events.count; index++)
        adopt_format(catalogue, catalogue_event(catalogue, index));
}

void tracepoints_free(Catalogue *catalogue)
{
    tep_free(catalogue->formats);
}

bool tracepoints_argument(const PerfSample *sample, const char *name, uint64_t *value)
{
    struct tep_event *format = sample->layout->format;
    const struct tep_format_field *field = format ? tep_find_field(format, name) : NULL;
    if (!field || field->flags & TEP_FIELD_IS_ARRAY)
        return false;
    Cursor raw = sample->raw;
    cursor_take(&raw, (uint64_t)field->offset);
    size_t before = raw.left;
    *value = field->size == 8   ? cursor_u64(&raw)
             : field->size == 4 ? cursor_u32(&raw)
             : field->size == 2 ? cursor_u16(&raw)
                                : cursor_u8(&raw);
    return !raw.overrun && before - raw.left == (size_t)field->size;
}
