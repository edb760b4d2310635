#include "input/records/group.h"

#include "input/records/bounds.h"

static uint64_t growth_of(GroupCounts *last, uint64_t key, uint64_t count)
{
    uint32_t number = map_get_or_put(&last->numbers, key, (uint32_t)last->counts.count + 1);
    if (number > last->counts.count)
        vec_push(&last->counts, 0);
    uint64_t before = last->counts.items[number - 1];
    last->counts.items[number - 1] = count;
    /* A count starts again when a thread's ID is reused. */
    return count >= before ? count - before : count;
}

Error *group_expand(GroupCounts *last, Catalogue *catalogue, const PerfRecord *leader,
                    Cursor counts, PerfRecords *out)
{
    const EventLayout *layout = catalogue_event(catalogue, leader->sample.layout->index);
    uint64_t format = layout->read_format;
    size_t first = out->count;
    while (counts.left > 0) {
        uint64_t count = cursor_u64(&counts);
        if (!(format & READ_GROUP))
            cursor_take(&counts, size_of_fields(format, READ_TIME_ENABLED | READ_TIME_RUNNING));
        uint32_t counter = map_get(&catalogue->counters, cursor_u64(&counts));
        cursor_take(&counts, size_of_fields(format, READ_LOST));
        if (!counter) {
            catalogue->trouble.bad_records++;
            continue;
        }
        uint32_t thread = layout->counts_by_thread ? leader->tid : 0;
        uint64_t growth = growth_of(last, map_pair(counter, thread), count);
        if (growth == 0)
            continue;

        EventLayout *member =
            catalogue_event(catalogue, catalogue->event_of_counter.items[counter - 1]);
        member->has_samples = true;
        vec_push(out, *leader);
        PerfSample *sample = &vec_last(out).sample;
        sample->event = &member->event;
        sample->weight = growth;
        sample->repeats = out->count > first + 1;
    }
    if (last->counts.count > PERF_LIMIT_COUNTERS)
        return error_new("the recording passes the limit of %d counters; record without :S",
                         PERF_LIMIT_COUNTERS);
    return NULL;
}

void group_counts_free(GroupCounts *last)
{
    map_free(&last->numbers);
    vec_free(&last->counts);
}
