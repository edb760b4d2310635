#include "analysis/timeline.h"

#include "analysis/tree/threads.h"
#include "base/memory.h"
#include "profile/wall.h"

typedef struct {
    Timeline *timeline;
    Id *threads;     /* by thread: the row that names its lane */
    uint32_t *lanes; /* by that row: 1 + the lane's index, or 0 */
} Scan;

static Lane lane_new(Id thread, size_t buckets)
{
    uint64_t *values = NEW_ARRAY(uint64_t, 2 * buckets);
    return (Lane){
        .thread = thread, .start = UINT64_MAX, .running = values, .waiting = values + buckets};
}

static void lane_free(Lane *lane)
{
    free(lane->running);
    for (size_t cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        free(lane->causes[cause]);
}

static void lane_add(Lane *lane, const Slice *slice, size_t buckets)
{
    lane->start = MIN(lane->start, slice->start);
    if (slice->state == WAIT_NONE) {
        lane->running[slice->bucket] += slice->amount;
        lane->running_sum += slice->amount;
        return;
    }
    if (!lane->causes[slice->state])
        lane->causes[slice->state] = NEW_ARRAY(uint64_t, buckets);
    lane->causes[slice->state][slice->bucket] += slice->amount;
    lane->waiting[slice->bucket] += slice->amount;
    lane->waiting_sum += slice->amount;
}

static void take_slice(void *context, const Slice *slice)
{
    Scan *scan = context;
    Timeline *timeline = scan->timeline;
    size_t buckets = timeline->axis.buckets;
    Id thread = scan->threads[slice->source->profile->totals.items[slice->total].thread];
    if (!scan->lanes[thread])
        scan->lanes[thread] = table_add(&timeline->lanes, lane_new(thread, buckets)) + 1;
    Lane *lane = &timeline->lanes.items[scan->lanes[thread] - 1];
    lane_add(lane, slice, buckets);
    lane_add(&timeline->all, slice, buckets);
    timeline->peak = MAX(timeline->peak, lane->running[slice->bucket]);
}

static int compare_loads(const void *left, const void *right)
{
    const Lane *one = left, *other = right;
    int order = COMPARE(other->running_sum, one->running_sum);
    return order ? order : COMPARE(one->thread, other->thread);
}

static uint64_t late_start(const Lane *lane)
{
    return lane->running[0] || lane->waiting[0] ? 0 : lane->start;
}

static int compare_starts(const void *left, const void *right)
{
    int order = COMPARE(late_start(left), late_start(right));
    return order ? order : compare_loads(left, right);
}

void timeline_sort(Timeline *timeline, bool by_start)
{
    vec_sort(&timeline->lanes, by_start ? compare_starts : compare_loads);
}

Error *timeline_build(const Analysis *analysis, TimeAxis axis, bool is_smooth,
                      const Progress *progress, Timeline *timeline)
{
    const Profile *profile = analysis->profile;
    *timeline = (Timeline){.axis = axis};
    timeline->all = lane_new(0, timeline->axis.buckets);
    TRY(chronology_open(analysis, &timeline->chronology));
    AUTO_FREE Id *threads = thread_groups(profile, GROUP_THREAD);
    AUTO_FREE uint32_t *lanes = NEW_ARRAY(uint32_t, profile->threads.count);
    Scan scan = {timeline, threads, lanes};
    bool spreads = timeline->chronology.is_time && !timeline->chronology.query.weights && is_smooth;
    TRY(chronology_scan_threads(&timeline->chronology, &timeline->axis,
                                (SliceSink){take_slice, &scan, spreads}, progress));
    timeline_sort(timeline, false);
    return NULL;
}

void timeline_free(Timeline *timeline)
{
    VEC_EACH (lane, &timeline->lanes)
        lane_free(lane);
    vec_free(&timeline->lanes);
    lane_free(&timeline->all);
    chronology_free(&timeline->chronology);
    *timeline = (Timeline){0};
}

void timeline_describe_level(const Timeline *timeline, uint64_t running, Buffer *out)
{
    const TimeAxis *axis = &timeline->axis;
    double cpus = (double)running * (double)axis->buckets / (double)(axis->to - axis->from);
    if (!timeline->chronology.is_time)
        buffer_add(out, text_count(running).text);
    else if (timeline->chronology.query.weights)
        buffer_add(out, text_duration(running).text);
    else if (cpus < 1.05)
        buffer_format(out, "%.*f%% CPU", cpus < 0.02, 100 * cpus);
    else
        buffer_format(out, "%.1f CPUs", cpus);
}

WaitCause timeline_state(const Timeline *timeline, const Lane *lane, size_t bucket)
{
    uint64_t running = lane->running[bucket];
    if (!lane->thread || running > (timeline->chronology.is_time ? lane->waiting[bucket] / 4 : 0))
        return WAIT_NONE;
    WaitCause heaviest = WAIT_NONE;
    uint64_t most = 0;
    for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        if (lane->causes[cause] && lane->causes[cause][bucket] > most) {
            most = lane->causes[cause][bucket];
            heaviest = cause;
        }
    return heaviest;
}

char timeline_mark(WaitCause cause)
{
    static const char marks[WAIT_CAUSE_COUNT] = {
        [WAIT_NONE] = ' ',  [WAIT_LOCK] = 'L',       [WAIT_CONDITION] = 'c', [WAIT_SLEEP] = 'z',
        [WAIT_DISK] = 'D',  [WAIT_NETWORK] = 'N',    [WAIT_PIPE] = 'P',      [WAIT_POLL] = 'o',
        [WAIT_CHILD] = '-', [WAIT_PAGE_FAULT] = 'F', [WAIT_PREEMPTED] = '~', [WAIT_OTHER] = '.'};
    return marks[cause];
}

const char *timeline_cause_name(const Timeline *timeline, WaitCause cause)
{
    const Analysis *waiting = timeline->chronology.waiting;
    return waiting->selection.event == wall_event(waiting->profile) ? wait_cause_name(cause)
                                                                    : "waiting";
}
