#include "output/export/export.h"

#include "analysis/select/event.h"
#include "analysis/select/tag_query.h"
#include "analysis/tree/threads.h"
#include "base/memory.h"
#include "output/export/firefox_stacks.h"
#include "output/export/gzip.h"
#include "output/export/title.h"
#include "profile/wall.h"

#include <string.h>

/* The profiler upgrades an older version when it loads one. This is the first whose threads share
 * their stacks. */
enum {
    PROCESSED_VERSION = 60,
    GECKO_VERSION = 32,
};

/* A sample or a wait. Both end at `time`. */
typedef struct {
    uint64_t time, weight;
    uint64_t span; /* the nanoseconds that it stands for, if its event is one of time */
    Id thread, total;
} Moment;

typedef VEC(Moment) Moments;

/* What one analysis has selected, by thread and then by time. */
typedef struct {
    const Analysis *analysis;
    const Id *threads; /* by thread: its last row */
    TagQuery query;
    uint32_t *stacks; /* by total */
    Moments moments;
} Series;

typedef struct {
    Profile *profile;
    FirefoxStacks stacks;
    Series samples, waits;
    Json json;
} Writer;

static const Event *event_of(const Series *series)
{
    return &series->analysis->profile->events.items[series->analysis->selection.event];
}

static bool is_wait(const Series *series, Id total)
{
    const Event *event = event_of(series);
    return event->kind == EVENT_OFF_CPU &&
           (!event_is_wall(event) || series->analysis->profile->totals.items[total].cause);
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Series *series = context;
    const Analysis *analysis = series->analysis;
    const Shape *shape = &analysis->shape;
    for (size_t at = 0; at < count; at++) {
        Sample sample = samples[at];
        Id tags = sample_tags(analysis->profile, &sample);
        if (!analysis_amount(analysis, sample.total).samples ||
            !tag_query_passes(&series->query, tags) ||
            !profile_cut_sample(analysis->profile, &sample, shape->from, shape->to))
            continue;
        uint64_t weight = series->query.weights             ? series->query.weights[tags]
                          : shape->weight == WEIGHT_SAMPLES ? analysis->selection.scale
                                                            : sample.weight;
        Id thread = series->threads[analysis->profile->totals.items[sample.total].thread];
        vec_push(&series->moments,
                 (Moment){sample.time, weight, sample.weight, thread, sample.total});
    }
    return NULL;
}

/* Folded text and pprof have only totals. */
static void add_untimed(Series *series)
{
    const Profile *profile = series->analysis->profile;
    AUTO_FREE bool *is_timed = NEW_ARRAY(bool, profile->totals.count);
    VEC_EACH (moment, &series->moments)
        is_timed[moment->total] = true;
    EACH_ID (id, &profile->totals) {
        Amount amount = analysis_amount(series->analysis, id);
        Id thread = series->threads[profile->totals.items[id].thread];
        if (amount.samples && !is_timed[id])
            vec_push(&series->moments, (Moment){0, amount.weight, 0, thread, id});
    }
}

static int compare_moments(const void *left, const void *right)
{
    const Moment *one = left, *other = right;
    int order = COMPARE(one->thread, other->thread);
    order = order ? order : COMPARE(one->time, other->time);
    return order ? order : COMPARE(one->total, other->total);
}

static Error *gather(Writer *writer, const Analysis *analysis, const Id *threads, Series *series)
{
    Profile *profile = writer->profile;
    const Shape *shape = &analysis->shape;
    *series = (Series){analysis, threads, .stacks = firefox_stacks_add(&writer->stacks, analysis)};
    TRY(tag_query_build(profile, shape, analysis->selection.event, &series->query));
    /* A wait is stored at its end, which may lie any time after the range. */
    uint64_t to = shape->to && event_of(series)->kind != EVENT_OFF_CPU ? shape->to : UINT64_MAX;
    VEC_EACH (piece, &analysis->selection.path)
        TRY(take_samples(series, &piece->span, 1));
    if (profile_has_times(profile) && !shape->critical_path)
        TRY(profile->store->scan_samples(profile, shape->from, to,
                                         (SampleSink){take_samples, series}, NULL));
    add_untimed(series);
    vec_sort(&series->moments, compare_moments);
    return NULL;
}

static void keep_waits(Series *series)
{
    size_t kept = 0;
    VEC_EACH (moment, &series->moments)
        if (moment->span && is_wait(series, moment->total))
            series->moments.items[kept++] = *moment;
    series->moments.count = kept;
}

static void write_time(Json *json, const char *key, uint64_t nanoseconds)
{
    json_real(json, key, (double)nanoseconds / 1e6);
}

static void write_empty_array(Json *json, const char *key)
{
    json_open_array(json, key);
    json_close_array(json);
}

static void write_samples(Json *json, const Series *series, const Moments *moments)
{
    const Selection *selection = &series->analysis->selection;
    bool is_bytes = selection->unit && strcmp(selection->unit, "bytes") == 0;
    double unit = selection->scale * (selection->is_time ? 1e6 : 1);
    json_open_object(json, "samples");
    json_unsigned(json, "length", moments->count);
    json_string(json, "weightType",
                selection->is_time ? "tracing-ms"
                : is_bytes         ? "bytes"
                                   : "samples");
    json_open_array(json, "stack");
    VEC_EACH (moment, moments)
        firefox_stacks_write_index(json, NULL, series->stacks[moment->total]);
    json_close_array(json);
    json_open_array(json, "time");
    VEC_EACH (moment, moments)
        write_time(json, NULL, moment->time);
    json_close_array(json);
    json_open_array(json, "weight");
    VEC_EACH (moment, moments)
        json_real(json, NULL, (double)moment->weight / unit);
    json_close_array(json);
    /* This is the height of the thread's graph. */
    if (event_of(series)->kind != EVENT_COUNT_OF_THINGS &&
        profile_has_times(series->analysis->profile)) {
        json_open_array(json, "threadCPUDelta");
        VEC_EACH (moment, moments)
            json_unsigned(json, NULL, is_wait(series, moment->total) ? 0 : moment->span);
        json_close_array(json);
    }
    json_close_object(json);
}

static uint64_t start_of(const Moment *wait)
{
    return wait->time - MIN(wait->span, wait->time);
}

static void write_same(Json *json, const char *key, size_t count, uint64_t value)
{
    json_open_array(json, key);
    while (count--)
        json_unsigned(json, NULL, value);
    json_close_array(json);
}

static void write_waits(Writer *writer, const Moments *waits)
{
    enum {
        PHASE_INTERVAL = 1
    };
    Json *json = &writer->json;
    json_open_object(json, "markers");
    json_unsigned(json, "length", waits->count);
    write_same(json, "phase", waits->count, PHASE_INTERVAL);
    write_same(json, "category", waits->count, CATEGORY_WAITING);
    json_open_array(json, "name");
    VEC_EACH (wait, waits) {
        uint32_t cause = writer->profile->totals.items[wait->total].cause;
        const char *name = cause ? wait_cause_name(cause) : "off-cpu";
        firefox_stacks_write_index(json, NULL, firefox_stacks_string(&writer->stacks, name));
    }
    json_close_array(json);
    json_open_array(json, "startTime");
    VEC_EACH (wait, waits)
        write_time(json, NULL, start_of(wait));
    json_close_array(json);
    json_open_array(json, "endTime");
    VEC_EACH (wait, waits)
        write_time(json, NULL, wait->time);
    json_close_array(json);
    json_open_array(json, "data");
    VEC_EACH (wait, waits) {
        json_open_object(json, NULL);
        json_string(json, "type", "Wait");
        json_open_object(json, "cause");
        firefox_stacks_write_index(json, "stack", writer->waits.stacks[wait->total]);
        json_close_object(json);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

/* Takes the thread's moments off the front of a view of them. */
static Moments take_thread(Moments *rest, Id thread)
{
    Moments taken = {.items = rest->items};
    for (; rest->count && rest->items->thread == thread; rest->count--, rest->items++)
        taken.count++;
    return taken;
}

/* The profiler tells threads and processes apart by these. */
static void write_id(Writer *writer, const char *key, uint32_t number, Id recording)
{
    AUTO_FREE char *id = writer->profile->recordings.count > 2
                             ? string_format("%u.%u", number, recording)
                             : string_format("%u", number);
    json_string(&writer->json, key, id);
}

static void write_thread(Writer *writer, Id id, const Moments *samples, const Moments *waits)
{
    Json *json = &writer->json;
    const Thread *thread = &writer->profile->threads.items[id];
    const Process *process = &writer->profile->processes.items[thread->process];
    const char *name = *thread->name ? thread->name : "all";
    json_open_object(json, NULL);
    json_string(json, "name", name);
    json_string(json, "processName", *process->name ? process->name : name);
    json_string(json, "processType", "default");
    write_id(writer, "pid", process->pid, process->recording);
    write_id(writer, "tid", thread->tid ? thread->tid : id, process->recording);
    json_bool(json, "isMainThread", thread->tid && thread->tid == process->pid);
    json_bool(json, "showMarkersInTimeline", waits->count);
    json_unsigned(json, "processStartupTime", 0);
    json_string(json, "processShutdownTime", NULL);
    json_unsigned(json, "registerTime", 0);
    json_string(json, "unregisterTime", NULL);
    write_empty_array(json, "pausedRanges");
    write_samples(json, &writer->samples, samples);
    write_waits(writer, waits);
    json_close_object(json);
}

static void write_threads(Writer *writer)
{
    Moments samples = writer->samples.moments, waits = writer->waits.moments;
    json_open_array(&writer->json, "threads");
    EACH_ID (id, &writer->profile->threads) {
        Moments own_samples = take_thread(&samples, id), own_waits = take_thread(&waits, id);
        if (own_samples.count || own_waits.count)
            write_thread(writer, id, &own_samples, &own_waits);
    }
    /* The profiler refuses a file without threads. */
    if (!writer->samples.moments.count && !writer->waits.moments.count)
        write_thread(writer, 0, &samples, &waits);
    json_close_array(&writer->json);
}

static void write_categories(Json *json)
{
    static const char *const categories[CATEGORY_COUNT][2] = {
        [CATEGORY_OTHER] = {"Other", "grey"},         [CATEGORY_MINE] = {"Your code", "yellow"},
        [CATEGORY_LIBRARY] = {"Library", "blue"},     [CATEGORY_KERNEL] = {"Kernel", "orange"},
        [CATEGORY_INFERRED] = {"Inferred", "purple"}, [CATEGORY_WAITING] = {"Waiting", "lightblue"},
    };
    json_open_array(json, "categories");
    for (size_t at = 0; at < CATEGORY_COUNT; at++) {
        json_open_object(json, NULL);
        json_string(json, "name", categories[at][0]);
        json_string(json, "color", categories[at][1]);
        json_open_array(json, "subcategories");
        json_string(json, NULL, "Other");
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_marker_schema(Json *json)
{
    json_open_array(json, "markerSchema");
    json_open_object(json, NULL);
    json_string(json, "name", "Wait");
    json_open_array(json, "display");
    json_string(json, NULL, "marker-chart");
    json_string(json, NULL, "marker-table");
    json_string(json, NULL, "timeline-overview");
    json_close_array(json);
    write_empty_array(json, "fields");
    json_close_object(json);
    json_close_array(json);
}

/* The mean period of a clock, and otherwise a millisecond. */
static uint64_t interval_of(const Series *series)
{
    uint64_t sum = 0, count = 0;
    VEC_EACH (moment, &series->moments) {
        sum += moment->span;
        count += moment->span != 0;
    }
    return event_of(series)->kind == EVENT_CPU_TIME && count ? MAX(sum / count, 1) : 1000000;
}

static void write_meta(Writer *writer)
{
    Json *json = &writer->json;
    const Profile *profile = writer->profile;
    AUTO_FREE char *title = export_title(writer->samples.analysis);
    json_open_object(json, "meta");
    json_unsigned(json, "version", GECKO_VERSION);
    json_unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_string(json, "product", title);
    json_string(json, "importedFrom", "stackview " PACKAGE_VERSION);
    write_time(json, "startTime",
               profile->recordings.count == 2 ? profile->recordings.items[1].started : 0);
    write_time(json, "interval", interval_of(&writer->samples));
    json_unsigned(json, "processType", 0);
    json_unsigned(json, "stackwalk", 0);
    json_bool(json, "symbolicated", true);
    json_bool(json, "symbolicationNotSupported", true);
    json_bool(json, "usesOnlyOneStackType", true);
    json_bool(json, "sourceCodeIsNotOnSearchfox", true);
    json_open_object(json, "sampleUnits");
    json_string(json, "time", "ms");
    json_string(json, "eventDelay", "ms");
    json_string(json, "threadCPUDelta", "ns");
    json_close_object(json);
    write_categories(json);
    write_marker_schema(json);
    json_close_object(json);
}

static void write_profile(Writer *writer, FILE *out)
{
    writer->json = (Json){.out = out};
    json_open_object(&writer->json, NULL);
    write_meta(writer);
    write_threads(writer);
    firefox_stacks_write(&writer->stacks, &writer->json);
    json_close_object(&writer->json);
}

static Error *write_gzipped(Writer *writer, FILE *out)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        memory_exhausted();
    write_profile(writer, memory);
    bool has_failed = ferror(memory);
    if (fclose(memory) != 0 || has_failed)
        memory_exhausted();
    return gzip_write(text, size, out);
}

static void series_free(Series *series)
{
    tag_query_free(&series->query);
    free(series->stacks);
    vec_free(&series->moments);
}

static void writer_free(Writer *writer)
{
    series_free(&writer->samples);
    series_free(&writer->waits);
    firefox_stacks_free(&writer->stacks);
}

/* The waits that pass the same filters, or NULL. Wall time knows their causes. */
static Error *analyse_waits(const Analysis *analysis, Analysis **waits)
{
    Profile *profile = analysis->profile;
    Id event = wall_event(profile) ? wall_event(profile) : selection_waiting_event(profile);
    if (!event)
        return NULL;
    AUTO_SHAPE Shape shape = shape_copy(&analysis->shape);
    free(shape.event);
    shape.event = string_copy(profile->events.items[event].name);
    return analysis_new(profile, &shape, analysis, NULL, waits);
}

Error *export_firefox(const Analysis *analysis, bool is_gzipped, FILE *out)
{
    Profile *profile = analysis->profile;
    AUTO_FREE Id *threads = thread_groups(profile, GROUP_THREAD);
    AUTO_ANALYSIS Analysis *waits = NULL;
    SCOPED(writer_free) Writer writer = {.profile = profile, .stacks = {.profile = profile}};
    TRY(gather(&writer, analysis, threads, &writer.samples));
    TRY(analyse_waits(analysis, &waits));
    if (waits) {
        TRY(gather(&writer, waits, threads, &writer.waits));
        keep_waits(&writer.waits);
    }
    if (is_gzipped)
        return write_gzipped(&writer, out);
    write_profile(&writer, out);
    return NULL;
}
