#include "analysis/chronology.h"

#include "analysis/select/event.h"
#include "base/memory.h"
#include "profile/wall.h"

#include <string.h>

enum {
    LOOK_AHEAD = 16
};

TimeAxis time_axis(const Profile *profile, uint64_t from, uint64_t to, size_t buckets)
{
    to = to ? to : profile_duration(profile) + 1;
    return (TimeAxis){from, MAX(to, from + 1), MAX(buckets, 1)};
}

uint64_t time_axis_start(const TimeAxis *axis, size_t bucket)
{
    uint64_t span = axis->to - axis->from, count = axis->buckets;
    return axis->from + span / count * bucket + span % count * bucket / count;
}

size_t time_axis_bucket(const TimeAxis *axis, uint64_t time)
{
    double share = (double)(time - MIN(axis->from, time)) / (double)(axis->to - axis->from);
    size_t bucket = (size_t)(MIN(share, 1) * (double)axis->buckets);
    bucket = MIN(bucket, axis->buckets - 1);
    while (bucket && time < time_axis_start(axis, bucket))
        bucket--;
    while (bucket + 1 < axis->buckets && time >= time_axis_start(axis, bucket + 1))
        bucket++;
    return bucket;
}

Error *chronology_check(const Profile *profile)
{
    return profile_has_times(profile)
               ? NULL
               : error_new("the profile has no times, so it has no timeline");
}

/* A critical path is found within its range, so it keeps that. Of wall time, all parts show. */
static Error *open_event(const Analysis *view, Id event, Analysis **made, const Analysis **source)
{
    *source = view;
    bool drops_range = shape_has_range(&view->shape) && !view->shape.critical_path;
    bool is_other = event != view->selection.event ||
                    (view->shape.event && event_part(view->profile, view->shape.event).name);
    if (!is_other && !drops_range)
        return NULL;
    AUTO_SHAPE Shape shape = shape_copy(&view->shape);
    if (drops_range)
        shape.from = shape.to = 0;
    if (is_other) {
        free(shape.event);
        shape.event = string_copy(view->profile->events.items[event].name);
    }
    TRY(analysis_new(view->profile, &shape, view, NULL, made));
    *source = *made;
    return NULL;
}

Error *chronology_open(const Analysis *analysis, Chronology *chronology)
{
    const Analysis *view = analysis_lead(analysis);
    const Profile *profile = view->profile;
    Id event = view->selection.event;
    bool is_wall = event && event == wall_event(profile);
    Id waiting = is_wall ? event : selection_waiting_event(profile);
    if (event == waiting && !is_wall)
        event = selection_main_event(profile);
    *chronology = (Chronology){
        .view = view,
        .event = event,
        .is_time = is_wall || (profile->events.items[event].kind != EVENT_COUNT_OF_THINGS &&
                               view->shape.weight != WEIGHT_SAMPLES)};
    TRY(chronology_check(profile));
    TRY(tag_query_build(profile, &view->shape, event, &chronology->query));
    if (chronology->query.weights)
        chronology->is_time = strcmp(chronology->query.unit, "nanoseconds") == 0;
    if (waiting)
        TRY(open_event(view, waiting, &chronology->made[0], &chronology->waiting));
    if (event != waiting)
        return open_event(view, event, &chronology->made[1], &chronology->running);
    chronology->running = is_wall ? chronology->waiting : NULL;
    return NULL;
}

void chronology_free(Chronology *chronology)
{
    tag_query_free(&chronology->query);
    analysis_free(chronology->made[0]);
    analysis_free(chronology->made[1]);
    *chronology = (Chronology){0};
}

typedef struct {
    const Chronology *chronology;
    const TimeAxis *axis;
    SliceSink sink;
    bool has_causes;
    size_t bucket; /* of the last sample, which the next most often shares */
    uint64_t bucket_start, bucket_end;
} Scan;

static void move_to(Scan *scan, uint64_t time)
{
    if (time >= scan->bucket_start && time < scan->bucket_end)
        return;
    scan->bucket = time_axis_bucket(scan->axis, time);
    scan->bucket_start = time_axis_start(scan->axis, scan->bucket);
    scan->bucket_end = time_axis_start(scan->axis, scan->bucket + 1);
}

static void take_span(Scan *scan, Sample span, const Analysis *source, WaitCause state)
{
    Slice slice = {.source = source, .total = span.total, .state = state, .length = span.weight};
    if (!sample_clip_wait(&span, scan->axis->from, scan->axis->to))
        return;
    uint64_t woken = span.time - span.delay;
    for (slice.start = span.time - span.weight; slice.start < span.time;
         slice.start += slice.amount) {
        move_to(scan, slice.start);
        uint64_t end = MIN(scan->bucket_end, span.time);
        slice.bucket = scan->bucket;
        slice.amount = end - slice.start;
        slice.delay = end - MIN(MAX(woken, slice.start), end);
        scan->sink.take(scan->sink.context, &slice);
    }
}

static void take_running(Scan *scan, const Sample *sample)
{
    const Chronology *chronology = scan->chronology;
    const Profile *profile = chronology->view->profile;
    const TagQuery *query = &chronology->query;
    Id tags = tag_query_reads_tags(query) ? sample_tags(profile, sample) : 0;
    if (!tag_query_passes(query, tags))
        return;
    if (profile->events.items[chronology->event].kind == EVENT_CPU_TIME &&
        scan->sink.spreads_samples) {
        take_span(scan, *sample, chronology->running, WAIT_NONE);
    } else if (sample->time >= scan->axis->from && sample->time < scan->axis->to) {
        move_to(scan, sample->time);
        Slice slice = {.source = chronology->running,
                       .total = sample->total,
                       .bucket = scan->bucket,
                       .start = sample->time,
                       .amount = chronology->view->shape.weight == WEIGHT_SAMPLES ? 1
                                 : query->weights ? query->weights[tags]
                                                  : sample->weight};
        scan->sink.take(scan->sink.context, &slice);
    }
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Scan *scan = context;
    const Analysis *running = scan->chronology->running, *waiting = scan->chronology->waiting;
    const Profile *profile = scan->chronology->view->profile;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        /* The totals of successive samples lie far apart. */
        Id later = sample[samples + count - sample > LOOK_AHEAD ? LOOK_AHEAD : 0].total;
        __builtin_prefetch(&profile->totals.items[later].thread);
        __builtin_prefetch(&scan->chronology->view->total_places[later]);
        if (waiting && analysis_shows(waiting, sample->total)) {
            WaitCause state =
                scan->has_causes ? profile->totals.items[sample->total].cause : WAIT_OTHER;
            if (state != WAIT_NONE || running == waiting)
                take_span(scan, *sample, waiting, state);
        } else if (running && analysis_shows(running, sample->total)) {
            take_running(scan, sample);
        }
    }
    return NULL;
}

/* A period that reaches back to 0 may have been cut there. */
static bool is_in_one_bucket(void *context, uint64_t start, uint64_t latest)
{
    Scan *scan = context;
    if (!start || start < scan->axis->from || start >= scan->axis->to)
        return false;
    move_to(scan, start);
    return latest < scan->bucket_end;
}

static void take_sums(void *context, uint64_t start, const SampleSum *sums, size_t count)
{
    Scan *scan = context;
    const Chronology *chronology = scan->chronology;
    const Analysis *view = chronology->view;
    bool spreads = scan->sink.spreads_samples &&
                   view->profile->events.items[chronology->event].kind == EVENT_CPU_TIME;
    move_to(scan, start);
    for (const SampleSum *sum = sums; sum < sums + count; sum++) {
        Slice slice = {.source = chronology->running,
                       .total = sum->total,
                       .bucket = scan->bucket,
                       .start = spreads ? sum->start : sum->earliest,
                       .amount = view->shape.weight == WEIGHT_SAMPLES ? sum->samples : sum->weight};
        if (analysis_shows(chronology->running, sum->total) && (!spreads || sum->weight))
            scan->sink.take(scan->sink.context, &slice);
    }
}

/* Whether there are only running samples, and the filters take or leave each thread whole. */
static bool can_sum_threads(const Chronology *chronology)
{
    const Profile *profile = chronology->view->profile;
    if (chronology->waiting || !chronology->running || tag_query_reads_tags(&chronology->query))
        return false;
    AUTO_FREE uint8_t *seen = NEW_ARRAY(uint8_t, profile->threads.count);
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        if (total->event == chronology->event && total->samples &&
            (seen[total->thread] |= analysis_shows(chronology->running, id) ? 1 : 2) == 3)
            return false;
    }
    return true;
}

static Error *scan_axis(const Chronology *chronology, const TimeAxis *axis, SliceSink sink,
                        bool sums_threads, const Progress *progress)
{
    Profile *profile = chronology->view->profile;
    Scan scan = {.chronology = chronology, .axis = axis, .sink = sink};
    scan.has_causes =
        chronology->waiting && chronology->waiting->selection.event == wall_event(profile);
    if (chronology->view->shape.critical_path) {
        VEC_EACH (piece, &chronology->view->selection.path)
            TRY(take_samples(&scan, &piece->span, 1));
        return NULL;
    }
    /* A span is stored at its end, which may lie any time after the range. */
    uint64_t to = chronology->waiting || sink.spreads_samples ? UINT64_MAX : axis->to;
    StretchSink stretches = {true, is_in_one_bucket, take_sums, &scan};
    return store_scan(profile->store, profile, axis->from, to, (SampleSink){take_samples, &scan},
                      sums_threads ? &stretches : NULL, progress);
}

Error *chronology_scan(const Chronology *chronology, const TimeAxis *axis, SliceSink sink,
                       const Progress *progress)
{
    return scan_axis(chronology, axis, sink, false, progress);
}

Error *chronology_scan_threads(const Chronology *chronology, const TimeAxis *axis, SliceSink sink,
                               const Progress *progress)
{
    return scan_axis(chronology, axis, sink, can_sum_threads(chronology), progress);
}
