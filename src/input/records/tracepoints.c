#include "input/records/tracepoints.h"

#include "base/memory.h"
#include "base/span.h"
#include "base/text.h"
#include "input/records/bounds.h"
#include "input/records/dropped.h"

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
    layout->may_drop = dropped_is_possible(layout);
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

/* A system call's arguments all take a word and are called unsigned, so only the type tells. */
static void narrow_to_type(TracepointField *field)
{
    Span type = span_of(field->type + (text_starts_with(field->type, "const ") ? 6 : 0));
    if (field->size != 8)
        return;
    if (span_among(type, "int pid_t clockid_t key_t timer_t mqd_t __s32 s32"))
        *field = (TracepointField){field->name,   field->type, field->element, FIELD_SIGNED,
                                   field->offset, 8,           .bits = 32};
    else if (span_is(type, "unsigned int") || span_among(type, "unsigned u32 __u32 uid_t gid_t"))
        field->bits = 32;
    else if (span_is(type, "umode_t"))
        field->bits = 16;
}

static bool is_number_size(unsigned size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static void add_field(TracepointFields *fields, const struct tep_format_field *from)
{
    enum {
        MOST_ELEMENTS = 8
    };
    TracepointField field = {from->name,
                             from->type,
                             -1,
                             from->flags & TEP_FIELD_IS_SIGNED ? FIELD_SIGNED : FIELD_UNSIGNED,
                             (uint32_t)from->offset,
                             (uint32_t)from->size,
                             8 * (uint32_t)from->size,
                             from->flags & TEP_FIELD_IS_DYNAMIC,
                             from->flags & TEP_FIELD_IS_RELATIVE};
    bool is_array = from->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
    if (is_array && !field.is_dynamic && from->arraylen && from->arraylen <= MOST_ELEMENTS &&
        field.size == 8 * from->arraylen && !(from->flags & TEP_FIELD_IS_STRING)) {
        field.size = 8;
        field.bits = 64;
        for (field.element = 0; field.element < (int)from->arraylen; field.element++) {
            vec_push(fields, field);
            field.offset += field.size;
        }
        return;
    }
    /* The library takes any array of bytes for a string, even an IP address. */
    if (is_array || !is_number_size(field.size))
        field.form = strstr(field.type, "char") && !strstr(field.type, "unsigned") ? FIELD_STRING
                                                                                   : FIELD_BYTES;
    else
        narrow_to_type(&field);
    vec_push(fields, field);
}

const char *tracepoints_list_fields(const PerfEvent *event, TracepointFields *fields)
{
    for (const struct tep_format_field *field = event->format->format.fields; field;
         field = field->next)
        if (field->name && field->type && strcmp(field->name, "__syscall_nr") != 0)
            add_field(fields, field);
    fields->count = MIN(fields->count, PERF_LIMIT_ARGUMENTS);
    return event->format->name;
}

bool tracepoints_number(const TracepointField *field, Cursor raw, uint64_t *value)
{
    cursor_take(&raw, field->offset);
    *value = field->size == 8   ? cursor_u64(&raw)
             : field->size == 4 ? cursor_u32(&raw)
             : field->size == 2 ? cursor_u16(&raw)
                                : cursor_u8(&raw);
    uint64_t sign = UINT64_C(1) << (field->bits - 1);
    *value &= sign | (sign - 1);
    if (field->form == FIELD_SIGNED && *value & sign)
        *value |= ~(sign - 1);
    return !raw.overrun;
}

bool tracepoints_bytes(const TracepointField *field, Cursor raw, Cursor *bytes)
{
    uint64_t offset = field->offset, size = field->size;
    if (field->is_dynamic) {
        Cursor place = raw;
        cursor_take(&place, offset);
        uint32_t packed = cursor_u32(&place);
        if (place.overrun)
            return false;
        offset = (packed & 0xffff) + (field->is_relative ? offset + size : 0);
        size = packed >> 16;
    }
    cursor_take(&raw, offset);
    *bytes = cursor_slice(&raw, size || field->is_dynamic ? size : raw.left);
    return !raw.overrun;
}

bool tracepoints_argument(const PerfSample *sample, const char *name, uint64_t *value)
{
    struct tep_event *format = sample->layout->format;
    const struct tep_format_field *field = format ? tep_find_any_field(format, name) : NULL;
    if (!field || field->flags & TEP_FIELD_IS_ARRAY || !is_number_size((unsigned)field->size))
        return false;
    uint32_t size = (uint32_t)field->size;
    TracepointField number = {.offset = (uint32_t)field->offset, .size = size, .bits = 8 * size};
    return tracepoints_number(&number, sample->raw, value);
}
