/* The list of threads, and their activity over time. */
#include "analysis/tree/threads.h"
#include "analysis/timeline.h"
#include "output/report/page.h"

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
        fprintf(page->out, " Share   Samples      PID %8s  Name\n",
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

static void json_timeline(const Page *page, const Timeline *timeline)
{
    Json *json = page->json;
    json_string(json, "running_event", page->analysis->profile->events.items[timeline->event].name);
    json_open_array(json, "edges");
    for (size_t bucket = 0; bucket <= timeline->buckets; bucket++)
        json_unsigned(json, NULL, timeline_bucket_start(timeline, bucket));
    json_close_array(json);
    json_open_array(json, "lanes");
    VEC_EACH (lane, &timeline->lanes) {
        json_open_object(json, NULL);
        json_thread(json, page->analysis->profile, lane->thread, GROUP_THREAD);
        json_buckets(json, "running", lane->running, timeline->buckets);
        if (timeline->has_waiting)
            json_buckets(json, "waiting", lane->waiting, timeline->buckets);
        else
            json_string(json, "waiting", NULL);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_lane(const Page *page, const Timeline *timeline, const Lane *lane, uint64_t peak)
{
    Selection units = {.scale = 1, .is_time = timeline->is_time};
    fprintf(page->out, "%15s %9s  |", selection_weight_text(&units, lane->running_sum).text,
            timeline->has_waiting ? text_duration(lane->waiting_sum).text : "-");
    for (size_t bucket = 0; bucket < timeline->buckets; bucket++) {
        double ninths = 9 * (double)lane->running[bucket] / (double)MAX(peak, 1);
        int cell = lane->running[bucket]   ? '0' + MAX((int)(ninths + 0.5), 1)
                   : lane->waiting[bucket] ? '.'
                                           : ' ';
        fputc(cell, page->out);
    }
    const Thread *thread = &page->analysis->profile->threads.items[lane->thread];
    if (lane->thread)
        fprintf(page->out, "|  %s (%u)\n", thread->name, thread->tid);
    else
        fputs("|  all threads\n", page->out);
}

static void write_timeline(const Page *page, const Timeline *timeline)
{
    enum {
        TICK = 10
    };
    uint64_t width = (timeline->to - timeline->from) / timeline->buckets;
    fprintf(page->out, "# a column is %s; 1 to 9: running, against the busiest column%s\n",
            text_duration(width).text, timeline->has_waiting ? "; a dot: waiting" : "");
    fprintf(page->out, "%15s %9s   ", "Running", "Waiting");
    for (size_t bucket = 0; bucket < timeline->buckets; bucket += TICK)
        fprintf(page->out, "%-*.*f", bucket + TICK < timeline->buckets ? TICK : 0,
                width < 1000000 ? 5 : 3, (double)timeline_bucket_start(timeline, bucket) / 1e9);
    fputs(" s\n", page->out);

    uint64_t peak = 0;
    for (size_t bucket = 0; bucket < timeline->buckets; bucket++)
        peak = MAX(peak, timeline->all.running[bucket]);
    if (timeline->lanes.count != 1)
        write_lane(page, timeline, &timeline->all, peak);
    VEC_EACH (lane, &timeline->lanes)
        write_lane(page, timeline, lane, timeline->peak);
}

Error *write_timeline_view(const Page *page)
{
    const Shape *shape = &page->analysis->shape;
    SCOPED(timeline_free) Timeline timeline = {0};
    TRY(timeline_build(page->analysis, shape->from, shape->to, page->request->buckets, NULL,
                       &timeline));
    if (page->json)
        json_timeline(page, &timeline);
    else
        write_timeline(page, &timeline);
    return NULL;
}
