#include "perf/tracepoints.h"

#include "base/memory.h"

#include <stdio.h>

/* "system:event" by the tracepoint's ID. */
typedef struct {
    Map numbers; /* index + 1 */
    VEC(char *) names;
} Tracepoints;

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

static void add_format(Tracepoints *tracepoints, const char *subsystem, Cursor format)
{
    char start[256] = "", event[128], id[16];
    cursor_read(&format, start, MIN(format.left, sizeof start - 1));
    if (sscanf(start, "name: %127s ID: %15[0-9]", event, id) != 2)
        return;
    vec_push(&tracepoints->names, string_format("%.127s:%s", subsystem, event));
    map_put(&tracepoints->numbers, strtoull(id, NULL, 10), (uint32_t)tracepoints->names.count);
}

void tracepoints_name_events(Catalogue *catalogue, Cursor data)
{
    if (catalogue->has_read_tracepoints || !skip_preamble(&data))
        return;
    catalogue->has_read_tracepoints = true;

    Tracepoints tracepoints = {0};
    for (uint32_t subsystems = cursor_u32(&data); subsystems > 0 && !data.overrun; subsystems--) {
        const char *subsystem = cursor_string(&data);
        for (uint32_t formats = cursor_u32(&data); formats > 0 && !data.overrun; formats--)
            add_format(&tracepoints, subsystem, take_file(&data));
    }
    for (size_t index = 0; tracepoints.names.items && index < catalogue->header.events.count;
         index++) {
        EventLayout *layout = catalogue_event(catalogue, index);
        uint32_t number = map_get(&tracepoints.numbers, layout->event.config);
        if (number && layout->event.type == EVENT_TYPE_TRACEPOINT && !layout->has_given_name)
            layout->event.name =
                arena_string(&catalogue->storage, tracepoints.names.items[number - 1]);
    }
    map_free(&tracepoints.numbers);
    VEC_EACH (name, &tracepoints.names)
        free(*name);
    vec_free(&tracepoints.names);
}
