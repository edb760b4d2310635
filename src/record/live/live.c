#include "record/live/live.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "input/perf/reader.h"
#include "profile/build/stack_order.h"

Error *live_start(Live *live, RecorderPlan *plan, const ImportOptions *options, History *history,
                  SampleSink sink)
{
    live->history = history;
    live->sink = sink;
    live->input.name = "stackview record";
    live->builder.profile = profile_new();
    TRY(finder_new(&options->search, import_jobs(options), &live->input.finder));
    TRY(recorder_start(plan, live->input.finder, &live->recorder));
    live->input.source = perf_reader_open_feed(recorder_feed(live->recorder));
    live->pipeline =
        pipeline_new(&live->input, options, &live->builder, history ? history_sink(history) : sink);
    return NULL;
}

uint64_t live_now(const Live *live)
{
    const uint64_t delay = 150000000; /* records wait two rounds to be put in order */
    RecorderStatus status = recorder_status(live->recorder);
    return pipeline_time(live->pipeline, status.started + status.elapsed - delay);
}

static void expire(Live *live, bool is_urgent)
{
    History *history = live->history;
    if (history && history_expire(history, live_now(live), is_urgent) && !history->has_archive)
        pipeline_forget(live->pipeline, history->newest.items, history->newest.count);
}

Error *live_step(Live *live)
{
    recorder_wait(live->recorder);
    pthread_mutex_lock(&live->lock);
    Error *error = pipeline_read(live->pipeline);
    expire(live, false);
    pthread_mutex_unlock(&live->lock);
    return error;
}

bool live_has_ended(const Live *live)
{
    return recorder_feed(live->recorder)->has_ended;
}

static void warn_of_hidden_kernel(Profile *profile, double share)
{
    const double worth_a_warning = 0.05;
    static const char advice[] = "record under sudo, or with kernel.perf_event_paranoid=1";
    if (share < 0) {
        profile_warn(profile, 1, WARNING_NOTICE, "kernel not seen",
                     "time in the kernel is not in the profile, as this user may not sample it; %s",
                     advice);
        return;
    }
    if (share <= 0.005) /* it would read as 0% */
        return;
    AUTO_FREE char *summary = string_format("%.0f%% in the kernel, not seen", 100 * share);
    profile_warn(
        profile, 1, share < worth_a_warning ? WARNING_NOTICE : WARNING_DISTORTS, summary,
        "%.0f%% of the CPU time was spent in the kernel and is not in the profile, as this "
        "user may not sample it; %s",
        100 * share, advice);
}

void live_describe(const Live *live, Profile *profile)
{
    RecorderStatus status = recorder_status(live->recorder);
    vec_last(&profile->recordings).cpu_quota = status.cpu_quota;
    if (status.hides_kernel)
        warn_of_hidden_kernel(profile, status.hidden_share);
    if (status.refused)
        profile_warn(profile, 1, WARNING_DISTORTS, "processes left out",
                     "%u of the target's processes belong to another user or may not be traced, "
                     "and are not in the profile; record under sudo",
                     status.refused);
}

Error *live_finish(Live *live, const Progress *progress)
{
    expire(live, true);
    TRY(pipeline_finish(live->pipeline, progress));
    AUTO_VEC Samples last = {0};
    if (live->history)
        history_cut(live->history, live_now(live), live->builder.profile, &last);
    if (last.count)
        TRY(live->sink.take(live->sink.context, last.items, last.count));
    /* Unlike an import, a recording cannot be tried again. */
    Error *change = files_check(NULL);
    if (change)
        profile_warn(live->builder.profile, 1, WARNING_DISTORTS, "a binary changed",
                     "names from a binary may be wrong, because %s", change->message);
    error_free(change);
    live_describe(live, live->builder.profile);
    profile_order_stacks(live->builder.profile);
    return NULL;
}

int live_close(Live *live)
{
    if (live->pipeline)
        pipeline_free(live->pipeline);
    if (live->input.source)
        live->input.source->close(live->input.source);
    int status = recorder_close(live->recorder);
    finder_free(live->input.finder);
    builder_free(&live->builder);
    profile_free(live->builder.profile);
    *live = (Live){0};
    return status;
}
