#include "analysis/select/selection.h"

#include "analysis/select/event.h"
#include "analysis/select/tag_query.h"
#include "base/memory.h"
#include "profile/copy/bookmark.h"
#include "profile/wall.h"

#include <stdio.h>
#include <string.h>

static bool is_number(const char *text, uint32_t number)
{
    char *end;
    return *text >= '0' && *text <= '9' && strtoull(text, &end, 10) == number && !*end;
}

typedef bool ThreadTest(const Profile *profile, const Thread *thread, const char *text);

static bool is_thread(const Profile *profile, const Thread *thread, const char *text)
{
    (void)profile;
    return is_number(text, thread->tid) || strcmp(text, thread->name) == 0;
}

static bool is_in_process(const Profile *profile, const Thread *thread, const char *text)
{
    const Process *process = &profile->processes.items[thread->process];
    return is_number(text, process->pid) || strcmp(text, process->name) == 0;
}

static bool is_in_recording(const Profile *profile, const Thread *thread, const char *text)
{
    Id id = profile->processes.items[thread->process].recording;
    return recording_is_called(profile, id, text);
}

/* Unpicks the threads that no text of a non-empty list names. */
static Error *narrow(const Profile *profile, const TextList *list, ThreadTest *test,
                     const char *what, const char *lister, bool *picked)
{
    if (!list->count)
        return NULL;
    AUTO_FREE bool *named = NEW_ARRAY(bool, profile->threads.count);
    VEC_EACH (text, list) {
        bool found = false;
        EACH_ID (id, &profile->threads)
            if (test(profile, &profile->threads.items[id], *text))
                found = named[id] = true;
        if (!found)
            return error_new("there is no %s '%s'; `stackview %s` lists them", what, *text, lister);
    }
    for (size_t id = 0; id < profile->threads.count; id++)
        picked[id] &= named[id];
    return NULL;
}

static Error *pick_threads(const Profile *profile, const Shape *shape, bool *picked)
{
    memset(picked, true, profile->threads.count);
    TRY(narrow(profile, &shape->threads, is_thread, "thread", "report --view threads", picked));
    TRY(narrow(profile, &shape->processes, is_in_process, "process",
               "report --view threads --group process", picked));
    return narrow(profile, &shape->recordings, is_in_recording, "recording", "info", picked);
}

typedef struct {
    const Profile *profile;
    Selection *selection;
    uint64_t from, to;
    bool is_waiting;
    const TagQuery *query;
} RangeScan;

/* Sticks at a value that add_up refuses. */
static void add_weighed(Amount *sum, uint64_t samples, uint64_t each)
{
    uint64_t weight;
    bool overflows = __builtin_mul_overflow(samples, each, &weight) ||
                     __builtin_add_overflow(sum->weight, weight, &weight);
    *sum = (Amount){sum->samples + samples, overflows ? UINT64_MAX : weight};
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    const RangeScan *scan = context;
    Selection *selection = scan->selection;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const StackTotal *total = &scan->profile->totals.items[sample->total];
        if (total->event != selection->event || !selection->threads[total->thread])
            continue;
        Sample part = *sample;
        if (scan->is_waiting && !sample_clip_wait(&part, scan->from, scan->to))
            continue;
        Id tags = sample_tags(scan->profile, sample);
        if (!tag_query_passes(scan->query, tags))
            continue;
        Amount *amount = &selection->amounts[sample->total];
        if (scan->query->weights)
            add_weighed(amount, selection->scale, scan->query->weights[tags]);
        else
            amount_add(amount, (Amount){selection->scale, part.weight});
    }
    return NULL;
}

static bool holds_stretch(void *context, uint64_t start, uint64_t latest)
{
    const RangeScan *scan = context;
    return start >= scan->from && latest < scan->to;
}

static void take_sums(void *context, uint64_t start, const SampleSum *sums, size_t count)
{
    (void)start;
    const RangeScan *scan = context;
    Selection *selection = scan->selection;
    for (const SampleSum *sum = sums; sum < sums + count; sum++) {
        const StackTotal *total = &scan->profile->totals.items[sum->total];
        if (total->event == selection->event && selection->threads[total->thread])
            amount_add(&selection->amounts[sum->total],
                       (Amount){sum->samples * selection->scale, sum->weight});
    }
}

/* The picked threads say only where the path ends. */
static Error *scan_path(Profile *profile, RangeScan *scan, const Progress *progress)
{
    Selection *selection = scan->selection;
    TRY(critical_path_find(profile, (PathGoal){selection->threads, scan->from, scan->to}, progress,
                           &selection->path));
    VEC_EACH (piece, &selection->path) {
        selection->threads[profile->totals.items[piece->span.total].thread] = true;
        TRY(take_samples(scan, &piece->span, 1));
    }
    return NULL;
}

static Error *check_path(const Profile *profile, Id event)
{
    if (!wall_event(profile) || !profile_has_times(profile))
        return error_new("the critical path needs wall time, which `stackview record --wall` adds");
    if (event != wall_event(profile))
        return error_new("the critical path is made of wall time, so it cannot show %s; pick the "
                         "event wall, running or waiting",
                         profile->events.items[event].name);
    return NULL;
}

static bool needs_scan(const Shape *shape, const TagQuery *query)
{
    return shape_has_range(shape) || shape->critical_path || query->needs_samples;
}

static Error *scan_range(Profile *profile, const Shape *shape, const TagQuery *query,
                         const Progress *progress, Selection *selection)
{
    if (!shape_has_range(shape) && !profile->store)
        return error_new("this tag has too many values to use before the recording has ended");
    if (shape_has_range(shape) && !profile_has_times(profile))
        return error_new("the profile has no times, so --time cannot apply");
    if (shape->from > profile_duration(profile))
        return error_new("--time starts after the recording ends; it counts from the start, and "
                         "the recording lasts %s",
                         text_duration(profile_duration(profile)).text);
    RangeScan scan = {profile,
                      selection,
                      shape->from,
                      shape->to ? shape->to : UINT64_MAX,
                      profile->events.items[selection->event].kind == EVENT_OFF_CPU &&
                          shape_has_range(shape),
                      query};
    if (shape->critical_path)
        return scan_path(profile, &scan, progress);
    StretchSink stretches = {false, holds_stretch, take_sums, &scan};
    bool needs_each = scan.is_waiting || tag_query_reads_tags(query);
    /* A wait is stored at its end, which may lie any time after the range. */
    return store_scan(profile->store, profile, scan.from, scan.is_waiting ? UINT64_MAX : scan.to,
                      (SampleSink){take_samples, &scan}, needs_each ? NULL : &stretches, progress);
}

static bool is_idle(const Profile *profile, const Selection *selection, Id id)
{
    const Thread *thread = &profile->threads.items[id];
    return thread->idle ||
           (thread->parked && event_is_wall(&profile->events.items[selection->event]));
}

/* Sums the amounts, taking them from the totals unless a scan has filled them in. */
static Error *add_up(const Profile *profile, const Shape *shape, const TagQuery *query,
                     Selection *selection)
{
    bool by_samples = shape->weight == WEIGHT_SAMPLES, scanned = needs_scan(shape, query);
    uint32_t causes = event_part(profile, shape->event).causes;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        if (total->event != selection->event || !total->samples)
            continue;
        if (!(causes >> total->cause & 1)) {
            selection->amounts[id] = (Amount){0};
            continue;
        }
        Amount whole = {total->samples, by_samples ? total->samples : total->weight};
        amount_add(&selection->all, whole);
        if (!selection->threads[total->thread])
            continue;
        Amount *amount = &selection->amounts[id];
        if (!scanned && !tag_query_passes(query, total->tags))
            continue;
        if (!scanned && query->weights)
            add_weighed(amount, total->samples, query->weights[total->tags]);
        else if (!scanned)
            *amount = whole;
        else if (by_samples)
            amount->weight = amount->samples;
        if (query->weights && amount->weight > INT64_MAX - selection->sum.weight)
            return error_new("--weigh-by: the values of %s add up to more than 2^63; leave out the "
                             "largest with --tag",
                             shape->weigh_by);
        amount_add(&selection->sum, *amount);
        const Thread *thread = &profile->threads.items[total->thread];
        if (amount->samples)
            selection->recordings |= 1ULL
                                     << profile->processes.items[thread->process].recording % 64;
        if (is_idle(profile, selection, total->thread))
            amount_add(&selection->idle, *amount);
    }
    return NULL;
}

static void set_idle_apart(const Profile *profile, const Shape *shape, Selection *selection)
{
    bool is_wall = event_is_wall(&profile->events.items[selection->event]);
    bool asked_for = shape->idle == IDLE_INCLUDE || shape->critical_path || shape->threads.count ||
                     (shape->processes.count && !is_wall);
    /* Every part of wall time leaves out the same threads. */
    bool is_all = is_wall || selection->idle.samples == selection->sum.samples;
    VEC_EACH (total, &profile->totals)
        if (is_wall && total->event == selection->event && total->samples &&
            selection->threads[total->thread])
            is_all &= is_idle(profile, selection, total->thread);
    if (asked_for || !selection->idle.samples || is_all) {
        selection->idle = (Amount){0};
        return;
    }
    EACH_ID (id, &profile->threads) {
        selection->parked += is_wall && selection->threads[id] && profile->threads.items[id].parked;
        selection->threads[id] &= !is_idle(profile, selection, id);
    }
    EACH_ID (id, &profile->totals)
        if (!selection->threads[profile->totals.items[id].thread])
            selection->amounts[id] = (Amount){0};
    selection->sum = amount_without(selection->sum, selection->idle);
}

/* The usual period stands in where nothing ran for long enough to be sampled. */
static double sampling_period(const Profile *profile)
{
    const double usual_nanoseconds = 1e6;
    AUTO_FREE Amount *amounts = event_amounts(profile);
    EACH_ID (id, &profile->events)
        if (profile->events.items[id].kind == EVENT_CPU_TIME && amounts[id].samples)
            return (double)amounts[id].weight / (double)amounts[id].samples;
    return usual_nanoseconds;
}

Error *selection_build(Profile *profile, const Shape *shape, const Progress *progress,
                       Selection *selection)
{
    *selection = (Selection){.threads = NEW_ARRAY(bool, profile->threads.count),
                             .amounts = NEW_ARRAY(Amount, profile->totals.count),
                             .users = NEW(size_t)};
    *selection->users = 1;
    if (shape->event)
        TRY(event_find(profile, shape->event, &selection->event));
    else if (shape->critical_path)
        selection->event = wall_event(profile);
    else
        selection->event = tag_query_event(profile, shape, selection_main_event(profile));
    if (shape->critical_path)
        TRY(check_path(profile, selection->event));
    const Event *event = &profile->events.items[selection->event];
    const char *part = event_part(profile, shape->event).name;
    selection->name = part ? part : event->name;
    selection->is_time = event->kind != EVENT_COUNT_OF_THINGS && shape->weight == WEIGHT_PERIOD;
    if (event->unit && *event->unit && shape->weight == WEIGHT_PERIOD)
        selection->unit = event->unit;
    selection->is_time |= selection->unit && strcmp(selection->unit, "nanoseconds") == 0;
    selection->scale = MAX(event->scale, 1);
    selection->caveat = event_hybrid_caveat(profile, selection->event);

    TRY(pick_threads(profile, shape, selection->threads));
    SCOPED(tag_query_free) TagQuery query = {0};
    TRY(tag_query_build(profile, shape, selection->event, &query));
    if (query.weights) {
        selection->is_time = strcmp(query.unit, "nanoseconds") == 0;
        selection->unit = *query.unit && !selection->is_time ? query.unit : NULL;
        selection->is_weighed = true;
    }
    if (selection->is_time && !selection->is_weighed && event_is_wall(event))
        selection->grain = sampling_period(profile);
    if (needs_scan(shape, &query))
        TRY(scan_range(profile, shape, &query, progress, selection));
    TRY(add_up(profile, shape, &query, selection));
    set_idle_apart(profile, shape, selection);
    return NULL;
}

Selection selection_share(const Selection *selection)
{
    ++*selection->users;
    return *selection;
}

void selection_free(Selection *selection)
{
    if (selection->users && !--*selection->users) {
        free(selection->users);
        free(selection->threads);
        free(selection->amounts);
        free(selection->caveat);
        vec_free(&selection->path);
    }
    *selection = (Selection){0};
}

static bool same_list(const TextList *left, const TextList *right)
{
    bool same = left->count == right->count;
    for (size_t at = 0; same && at < left->count; at++)
        same = strcmp(left->items[at], right->items[at]) == 0;
    return same;
}

static bool same_text(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "") == 0;
}

bool selection_is_same(const Shape *left, const Shape *right)
{
    return same_text(left->event, right->event) && same_list(&left->tags, &right->tags) &&
           same_text(left->weigh_by, right->weigh_by) &&
           same_text(left->group_by, right->group_by) && left->weight == right->weight &&
           left->idle == right->idle && left->critical_path == right->critical_path &&
           left->from == right->from && left->to == right->to &&
           same_list(&left->threads, &right->threads) &&
           same_list(&left->processes, &right->processes) &&
           same_list(&left->recordings, &right->recordings);
}

NumberText selection_samples_text(const Selection *selection, uint64_t samples)
{
    if (samples % selection->scale == 0)
        return text_count(samples / selection->scale);
    NumberText text;
    snprintf(text.text, sizeof text.text, "%.15g", (double)samples / selection->scale);
    return text;
}

NumberText selection_weight_text(const Selection *selection, uint64_t weight)
{
    if (selection->unit && strcmp(selection->unit, "bytes") == 0)
        return text_size(weight / selection->scale);
    return selection->is_time ? text_duration(weight / selection->scale)
                              : selection_samples_text(selection, weight);
}

const char *selection_unit_name(const Selection *selection, const Shape *shape)
{
    return shape->weight == WEIGHT_SAMPLES ? "samples"
           : selection->is_time            ? "nanoseconds"
           : selection->unit               ? selection->unit
                                           : "count";
}
