#include "analysis/timeline.h"

#include "analysis/select/event.h"
#include "analysis/select/tag_query.h"
#include "analysis/tree/threads.h"
#include "base/memory.h"

typedef enum {
    ROLE_NONE,
    ROLE_RUNNING,
    ROLE_WAITING
} Role;

typedef struct {
    const Profile *profile;
    Timeline *timeline;
    bool by_samples;
    size_t bucket; /* of the last sample, which the next most often shares */
    uint64_t bucket_start, bucket_end;
    uint8_t *roles;        /* by total */
    Id *threads;           /* by thread: the row that names its lane */
    uint32_t *lanes;       /* by that row: 1 + the lane's index, or 0 */
    const TagQuery *query; /* for the running event */
} Scan;

uint64_t timeline_bucket_start(const Timeline *timeline, size_t bucket)
{
    uint64_t span = timeline->to - timeline->from, count = timeline->buckets;
    return timeline->from + span / count * bucket + span % count * bucket / count;
}

static size_t bucket_of(const Timeline *timeline, uint64_t time)
{
    double share = (double)(time - timeline->from) / (double)(timeline->to - timeline->from);
    size_t bucket = (size_t)(MIN(share, 1) * (double)timeline->buckets);
    bucket = MIN(bucket, timeline->buckets - 1);
    while (bucket && time < timeline_bucket_start(timeline, bucket))
        bucket--;
    while (bucket + 1 < timeline->buckets && time >= timeline_bucket_start(timeline, bucket + 1))
        bucket++;
    return bucket;
}

static Lane lane_new(Id thread, size_t buckets)
{
    uint64_t *values = NEW_ARRAY(uint64_t, 2 * buckets);
    return (Lane){.thread = thread, .running = values, .waiting = values + buckets};
}

static Lane *lane_of(Scan *scan, Id total)
{
    Timeline *timeline = scan->timeline;
    Id thread = scan->threads[scan->profile->totals.items[total].thread];
    if (!scan->lanes[thread])
        scan->lanes[thread] = table_add(&timeline->lanes, lane_new(thread, timeline->buckets)) + 1;
    return &timeline->lanes.items[scan->lanes[thread] - 1];
}

static void add_wait(Scan *scan, const Sample *sample)
{
    const Timeline *timeline = scan->timeline;
    uint64_t start = MAX(sample->time - MIN(sample->weight, sample->time), timeline->from);
    uint64_t end = MIN(sample->time, timeline->to);
    if (start >= end)
        return;
    Lane *lane = lane_of(scan, sample->total);
    for (size_t bucket = bucket_of(timeline, start); start < end; bucket++) {
        uint64_t edge = MIN(timeline_bucket_start(timeline, bucket + 1), end);
        lane->waiting[bucket] += edge - start;
        start = edge;
    }
}

static void add_running(Scan *scan, const Sample *sample)
{
    const Timeline *timeline = scan->timeline;
    if (sample->time < scan->bucket_start || sample->time >= scan->bucket_end) {
        scan->bucket = bucket_of(timeline, sample->time);
        scan->bucket_start = timeline_bucket_start(timeline, scan->bucket);
        scan->bucket_end = timeline_bucket_start(timeline, scan->bucket + 1);
    }
    Id tags = sample_tags(scan->profile, sample);
    uint64_t weight = scan->query->weights ? scan->query->weights[tags] : sample->weight;
    if (tag_query_passes(scan->query, tags))
        lane_of(scan, sample->total)->running[scan->bucket] += scan->by_samples ? 1 : weight;
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Scan *scan = context;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        Role role = scan->roles[sample->total];
        if (role == ROLE_WAITING)
            add_wait(scan, sample);
        else if (role == ROLE_RUNNING && sample->time < scan->timeline->to)
            add_running(scan, sample);
    }
    return NULL;
}

/* Gives the role to the event's totals that pass every filter but the time range. */
static Error *assign_role(const Analysis *analysis, Id event, Role role, uint8_t *roles)
{
    Profile *profile = analysis->profile;
    AUTO_ANALYSIS Analysis *unbounded = NULL;
    analysis = analysis_lead(analysis);
    if (event != analysis->selection.event || shape_has_range(&analysis->shape)) {
        AUTO_SHAPE Shape shape = shape_copy(&analysis->shape);
        shape.from = shape.to = 0;
        shape.recursion = RECURSION_KEEP;
        shape.group = GROUP_NONE;
        free(shape.event);
        shape.event = string_copy(profile->events.items[event].name);
        TRY(analysis_new(profile, &shape, analysis, NULL, &unbounded));
        analysis = unbounded;
    }
    EACH_ID (total, &profile->totals)
        if (analysis->leaves[total])
            roles[total] = (uint8_t)role;
    return NULL;
}

static int compare_lanes(const void *left, const void *right)
{
    const Lane *one = left, *other = right;
    int order = COMPARE(other->running_sum, one->running_sum);
    return order ? order : COMPARE(one->thread, other->thread);
}

static void add_up(Timeline *timeline)
{
    Lane *all = &timeline->all;
    VEC_EACH (lane, &timeline->lanes) {
        for (size_t bucket = 0; bucket < timeline->buckets; bucket++) {
            lane->running_sum += lane->running[bucket];
            lane->waiting_sum += lane->waiting[bucket];
            all->running[bucket] += lane->running[bucket];
            all->waiting[bucket] += lane->waiting[bucket];
            timeline->peak = MAX(timeline->peak, lane->running[bucket]);
        }
        all->running_sum += lane->running_sum;
        all->waiting_sum += lane->waiting_sum;
    }
    vec_sort(&timeline->lanes, compare_lanes);
}

Error *timeline_check(const Profile *profile)
{
    return profile_has_times(profile)
               ? NULL
               : error_new("the profile has no times, so it has no timeline");
}

Error *timeline_build(const Analysis *analysis, uint64_t from, uint64_t to, size_t buckets,
                      const Progress *progress, Timeline *timeline)
{
    Profile *profile = analysis->profile;
    Id waiting = selection_waiting_event(profile), event = analysis->selection.event;
    if (event == waiting)
        event = selection_main_event(profile);
    bool by_samples = analysis->shape.weight == WEIGHT_SAMPLES;
    to = to ? to : profile_duration(profile) + 1;
    *timeline = (Timeline){
        .from = from,
        .to = MAX(to, from + 1),
        .buckets = MAX(buckets, 1),
        .event = event,
        .is_time = profile->events.items[event].kind != EVENT_COUNT_OF_THINGS && !by_samples,
        .has_waiting = waiting != 0,
        .all = lane_new(0, MAX(buckets, 1)),
    };
    TRY(timeline_check(profile));
    SCOPED(tag_query_free) TagQuery query = {0};
    TRY(tag_query_build(profile, &analysis->shape, event, &query));
    if (query.weights)
        timeline->is_time = strcmp(query.unit, "nanoseconds") == 0;

    AUTO_FREE uint8_t *roles = NEW_ARRAY(uint8_t, profile->totals.count);
    if (event != waiting)
        TRY(assign_role(analysis, event, ROLE_RUNNING, roles));
    if (waiting)
        TRY(assign_role(analysis, waiting, ROLE_WAITING, roles));
    AUTO_FREE Id *threads = thread_groups(profile, GROUP_THREAD);
    AUTO_FREE uint32_t *lanes = NEW_ARRAY(uint32_t, profile->threads.count);
    Scan scan = {.profile = profile,
                 .timeline = timeline,
                 .by_samples = by_samples,
                 .query = &query,
                 .roles = roles,
                 .threads = threads,
                 .lanes = lanes};
    TRY(profile->store->scan_samples(profile, from, waiting ? UINT64_MAX : timeline->to,
                                     (SampleSink){take_samples, &scan}, progress));
    add_up(timeline);
    return NULL;
}

void timeline_free(Timeline *timeline)
{
    VEC_EACH (lane, &timeline->lanes)
        free(lane->running);
    vec_free(&timeline->lanes);
    free(timeline->all.running);
    *timeline = (Timeline){0};
}
