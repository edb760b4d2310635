#include "base/os/clock.h"
#include "cli/commands.h"
#include "cli/import_options.h"
#include "cli/record/record_options.h"
#include "cli/record/record_run.h"
#include "record/live/monitor.h"
#include "ui/browse.h"

#include <poll.h>

enum {
    DEFAULT_SECONDS = 10,
    POLL_MILLISECONDS = 50,
};

typedef struct {
    Live live;
    History history;
    Monitor *monitor;
    Buffer title;
} Top;

static Error *next_snapshot(void *context, bool is_whole, const Profile *shown, Profile **newer)
{
    Top *top = context;
    TRY(monitor_next(top->monitor, is_whole, shown, newer));
    if (*newer)
        (*newer)->path = profile_text(*newer, buffer_text(&top->title));
    return NULL;
}

static bool has_ended(void *context)
{
    return recorder_status(((Top *)context)->live.recorder).has_stopped;
}

/* The browser opens along the heaviest paths, so it needs some. */
static Error *await_samples(Top *top, Profile **first)
{
    for (bool has_said = false;; poll(NULL, 0, POLL_MILLISECONDS / 5)) {
        RecorderStatus status = recorder_status(top->live.recorder);
        if (status.has_stopped && !status.samples)
            return error_new("the target ended before it was sampled; `stackview record -F` "
                             "samples faster");
        TRY(next_snapshot(top, false, NULL, first));
        if (*first && ((*first)->totals.count > 1 || status.has_stopped))
            return NULL;
        if (*first && !has_said && !status.samples)
            print_notice("waiting until %s runs; Ctrl-C gives up", buffer_text(&top->title));
        has_said |= *first != NULL;
        profile_free(*first);
        *first = NULL;
    }
}

static Error *watch(Top *top, RecorderPlan *plan, const ImportOptions *options)
{
    TRY(live_start(&top->live, plan, options, &top->history, (SampleSink){0}));
    record_run_print_hints(&plan->target);
    target_name(&plan->target, &top->title);
    top->monitor = monitor_start(&top->live);
    AUTO_PROFILE Profile *first = NULL;
    TRY(await_samples(top, &first));
    SnapshotFeed feed = {next_snapshot,     has_ended,         top,
                         POLL_MILLISECONDS, top->history.span, top->history.has_archive};
    return browse_profile(first,
                          &(BrowseStart){.shape = &(Shape){0}, .options = "", .feed = &feed});
}

static Error *run_top(const Arguments *arguments, int *status)
{
    (void)status;
    SCOPED(record_options_free) RecordOptions recording = {0};
    AUTO_IMPORT_OPTIONS ImportOptions options = {0};
    TRY(record_options_read(arguments, &recording));
    TRY(record_options_read_events(arguments, &recording));
    TRY(import_options_from_arguments(arguments, &options));
    if (!browse_is_possible())
        return error_usage("top needs a terminal; `stackview record --duration` writes a file");
    recording.plan.is_quiet = true;
    Top top = {.history.span = recording.last ? recording.last
                                              : DEFAULT_SECONDS * (uint64_t)NANOSECONDS_A_SECOND};
    Error *error = recording.last ? NULL : history_open_archive(&top.history);
    if (!error)
        error = watch(&top, &recording.plan, &options);
    monitor_stop(top.monitor);
    live_close(&top.live);
    history_free(&top.history);
    buffer_free(&top.title);
    return error;
}

const Command top_command = {
    .name = "top",
    .operands = "[-- COMMAND...]",
    .summary = "watch a running program in the browser, live",
    .description = "Shows the last ten seconds, or those of --last. In the browser, F freezes the "
                   "screen, Z switches to all since the start, and K saves a database. A command "
                   "runs without the terminal, and is ended when you quit.",
    .most_operands = ANY_NUMBER,
    .operands_are_command = true,
    .shared = {&record_options, &import_options},
    .run = run_top,
};
