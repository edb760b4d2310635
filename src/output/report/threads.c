/* The list of threads, and their activity over time. */
#include "analysis/tree/threads.h"
#include "analysis/spike.h"
#include "analysis/timeline.h"
#include "output/report/page.h"
#include "profile/wall.h"

static void json_thread(Json *json, const Profile *profile, Id id, uint32_t group)
{
    const Thread *thread = &profile->threads.items[id];
    const Process *process = &profile->processes.items[thread->process];
    json_string(json, "name", group == GROUP_PROCESS ? process->name : thread->name);
    json_unsigned(json, "recording", process->recording);
    json_unsigned(json, "pid", process->pid);
    if (group == GROUP_THREAD)
        json_unsigned(json, "tid", thread->tid);
}

static void write_thread(const Page *page, const ThreadRow *row, uint32_t group)
{
    const Profile *profile = page->analysis->profile;
    const Selection *selection = &page->analysis->selection;
    const Process *process = &profile->processes.items[profile->threads.items[row->thread].process];
    if (page->json) {
        json_open_object(page->json, NULL);
        json_thread(page->json, profile, row->thread, group);
        json_unsigned(page->json, "threads", row->threads);
        json_amount(page->json, "total", selection, row->amount, page->whole);
        json_close_object(page->json);
        return;
    }
    fprintf(page->out, "%6s %9s %8u %8u  %s", percent_text(row->amount, page->whole).text,
            selection_samples_text(selection, row->amount.samples).text, process->pid,
            group == GROUP_PROCESS ? row->threads : row->number, row->name);
    if (profile->recordings.count > 2)
        fprintf(page->out, "  (recording %u)", process->recording);
    fputc('\n', page->out);
}

Error *write_threads_view(const Page *page)
{
    uint32_t group = page->analysis->shape.group == GROUP_PROCESS ? GROUP_PROCESS : GROUP_THREAD;
    AUTO_VEC ThreadRows rows = {0};
    thread_list(page->analysis, group, true, &rows);
    if (page->json)
        json_open_array(page->json, "rows");
    else
        fprintf(
            page->out, " Share %9s      PID %8s  Name\n",
            event_is_wall(&page->analysis->profile->events.items[page->analysis->selection.event])
                ? "Spans"
                : "Samples",
            group == GROUP_PROCESS ? "Threads" : "TID");
    VEC_EACH (row, &rows)
        write_thread(page, row, group);
    if (page->json)
        json_close_array(page->json);
    return NULL;
}

static void json_buckets(Json *json, const char *key, const uint64_t *values, size_t count)
{
    json_open_array(json, key);
    for (size_t at = 0; at < count; at++)
        json_unsigned(json, NULL, values[at]);
    json_close_array(json);
}

static void json_spike(const Page *page, const Spike *spike)
{
    Json *json = page->json;
    if (!spike->to) {
        json_string(json, "spike", NULL);
        return;
    }
    json_open_object(json, "spike");
    json_unsigned(json, "start", spike->from);
    json_unsigned(json, "end", spike->to);
    json_label(json, spike->source, spike->label);
    json_string(json, "caller",
                spike->caller ? analysis_script_name(spike->source, spike->caller) : NULL);
    json_unsigned(json, "tid", page->analysis->profile->threads.items[spike->thread].tid);
    json_real(json, "percent", 100 * spike->share);
    json_real(json, "usual_percent", 100 * spike->usual);
    json_close_object(json);
}

static void json_lane(const Page *page, const Timeline *timeline, const Lane *lane)
{
    Json *json = page->json;
    size_t buckets = timeline->axis.buckets;
    json_open_object(json, NULL);
    json_thread(json, page->analysis->profile, lane->thread, GROUP_THREAD);
    json_buckets(json, "running", lane->running, buckets);
    if (timeline->chronology.waiting)
        json_buckets(json, "waiting", lane->waiting, buckets);
    else
        json_string(json, "waiting", NULL);
    const Analysis *waiting = timeline->chronology.waiting;
    if (waiting && waiting->selection.event == wall_event(waiting->profile)) {
        json_open_object(json, "causes");
        for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
            if (lane->causes[cause])
                json_buckets(json, wait_cause_name(cause), lane->causes[cause], buckets);
        json_close_object(json);
    }
    json_close_object(json);
}

static void json_timeline(const Page *page, const Timeline *timeline)
{
    Json *json = page->json;
    json_string(json, "running_event",
                page->analysis->profile->events.items[timeline->chronology.event].name);
    json_open_array(json, "edges");
    for (size_t bucket = 0; bucket <= timeline->axis.buckets; bucket++)
        json_unsigned(json, NULL, time_axis_start(&timeline->axis, bucket));
    json_close_array(json);
    json_open_array(json, "lanes");
    VEC_EACH (lane, &timeline->lanes)
        json_lane(page, timeline, lane);
    json_close_array(json);
}

static void write_lane(const Page *page, const Timeline *timeline, const Lane *lane, uint64_t peak)
{
    Selection units = {.scale = 1, .is_time = timeline->chronology.is_time};
    fprintf(page->out, "%15s %9s  |", selection_weight_text(&units, lane->running_sum).text,
            timeline->chronology.waiting ? text_duration(lane->waiting_sum).text : "-");
    for (size_t bucket = 0; bucket < timeline->axis.buckets; bucket++) {
        double ninths = 9 * (double)lane->running[bucket] / (double)MAX(peak, 1);
        WaitCause cause = timeline_state(timeline, lane, bucket);
        fputc(cause || !lane->running[bucket] ? timeline_mark(cause)
                                              : '0' + MAX((int)(ninths + 0.5), 1),
              page->out);
    }
    const Thread *thread = &page->analysis->profile->threads.items[lane->thread];
    if (lane->thread)
        fprintf(page->out, "|  %s (%u)\n", thread->name, thread->tid);
    else
        fputs("|  all threads\n", page->out);
}

static void write_legend(const Page *page, const Timeline *timeline, uint64_t peak)
{
    const TimeAxis *axis = &timeline->axis;
    AUTO_BUFFER Buffer text = {0};
    buffer_format(&text, "a column is %s; 1 to 9: running, where 9 is ",
                  text_duration((axis->to - axis->from) / axis->buckets).text);
    timeline_describe_level(timeline, timeline->peak, &text);
    if (timeline->lanes.count != 1) {
        buffer_add(&text, ", or for all threads ");
        timeline_describe_level(timeline, peak, &text);
    }
    const char *separator = "\n";
    for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        if (timeline->all.causes[cause]) {
            buffer_format(&text, "%s%c %s", separator, timeline_mark(cause),
                          timeline_cause_name(timeline, cause));
            separator = "   ";
        }
    write_prefixed(page->out, "# ", buffer_text(&text));
}

static void write_spike(const Page *page, const Spike *spike)
{
    AUTO_BUFFER Buffer why = {0};
    spike_describe(spike, &why);
    fprintf(page->out, "# spike at --time %.6f-%.6f: %s\n", (double)spike->from / 1e9,
            (double)spike->to / 1e9, buffer_text(&why));
}

static void write_timeline(const Page *page, const Timeline *timeline)
{
    enum {
        TICK = 10
    };
    const TimeAxis *axis = &timeline->axis;
    uint64_t peak = 0, width = (axis->to - axis->from) / axis->buckets;
    for (size_t bucket = 0; bucket < axis->buckets; bucket++)
        peak = MAX(peak, timeline->all.running[bucket]);
    write_legend(page, timeline, peak);
    fprintf(page->out, "%15s %9s   ", "Running", "Waiting");
    for (size_t bucket = 0; bucket < axis->buckets; bucket += TICK)
        fprintf(page->out, "%-*.*f", bucket + TICK < axis->buckets ? TICK : 0,
                width < 1000000 ? 5 : 3, (double)time_axis_start(axis, bucket) / 1e9);
    fputs(" s\n", page->out);
    if (timeline->lanes.count != 1)
        write_lane(page, timeline, &timeline->all, peak);
    VEC_EACH (lane, &timeline->lanes)
        write_lane(page, timeline, lane, timeline->peak);
}

Error *write_timeline_view(const Page *page)
{
    const Shape *shape = &page->analysis->shape;
    SCOPED(timeline_free) Timeline timeline = {0};
    TimeAxis axis =
        time_axis(page->analysis->profile, shape->from, shape->to, page->request->buckets);
    TRY(timeline_build(page->analysis, axis, false, NULL, &timeline));
    Spike spike;
    TRY(spike_find(&timeline.chronology, shape->from, shape->to, NULL, &spike));
    if (page->json) {
        json_timeline(page, &timeline);
        json_spike(page, &spike);
        return NULL;
    }
    if (spike.to)
        write_spike(page, &spike);
    timeline_sort(&timeline, true);
    write_timeline(page, &timeline);
    return NULL;
}
