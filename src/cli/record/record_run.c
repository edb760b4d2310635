#include "cli/record/record_run.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "cli/command.h"
#include "cli/import_summary.h"
#include "cli/meter.h"
#include "cli/record/status_line.h"
#include "db/writer.h"
#include "record/live/live.h"
#include "record/live/snapshot.h"
#include "record/runtime_hint.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};

static atomic_int stop_signal;
static atomic_bool wants_copy;

/* One Ctrl-C can arrive twice, through sudo. A later one gives up the recording. */
static void note_signal(int number)
{
    static time_t first;
    if (number == SIGUSR1) {
        wants_copy = true;
        return;
    }
    first = first ? first : time(NULL);
    if (number == SIGINT && time(NULL) - first > 2 && signal(number, SIG_DFL) != SIG_ERR) {
        status_line_hide();
        raise(number);
    }
    if (!stop_signal || number != SIGINT)
        stop_signal = number;
}

typedef struct {
    struct sigaction before[COUNT_OF(signals)];
} CaughtSignals;

static CaughtSignals catch_signals(void)
{
    CaughtSignals caught;
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t at = 0; at < COUNT_OF(signals); at++) {
        sigaction(signals[at], NULL, &caught.before[at]);
        if (signals[at] != SIGHUP || caught.before[at].sa_handler != SIG_IGN) /* nohup */
            sigaction(signals[at], &action, NULL);
    }
    return caught;
}

static void release_signals(const CaughtSignals *caught)
{
    for (size_t at = 0; at < COUNT_OF(signals); at++)
        sigaction(signals[at], &caught->before[at], NULL);
}

void record_run_print_hints(const Target *target)
{
    AUTO_BUFFER Buffer text = {0};
    runtime_hints(target, &text);
    for (const char *line = buffer_text(&text); *line; line = strchr(line, '\n') + 1)
        print_notice("note: %.*s", (int)strcspn(line, "\n"), line);
}

static void announce(const RecordOptions *recording)
{
    const Target *target = &recording->plan.target;
    record_run_print_hints(target);
    AUTO_BUFFER Buffer text = {0};
    target_describe(target, &text);
    if (recording->last)
        print_notice("keeping the last %s of %s; Ctrl-C saves them, and `kill -USR1 %d` a copy",
                     text_duration(recording->last).text, buffer_text(&text), (int)getpid());
    else if (!target->command)
        print_notice("recording %s; press Ctrl-C to stop", buffer_text(&text));
}

/* perf.db gives perf-1.db, perf-2.db and so on. */
static Error *save_copy(Live *live, const char *database)
{
    if (!live->history)
        return error_new("SIGUSR1 saves a copy only with --last");
    int stem = (int)(strlen(database) - (text_ends_with(database, ".db") ? strlen(".db") : 0));
    AUTO_FREE char *path = NULL;
    for (int number = 1; !path || access(path, F_OK) == 0; number++) {
        free(path);
        path = string_format("%.*s-%d.db", stem, database, number);
    }
    AUTO_PROFILE Profile *copy = NULL;
    TRY(snapshot_take(live, false, &copy));
    TRY(copy->store->save_as(copy, path));
    print_notice("saved a copy as %s", path);
    return NULL;
}

static void show_status(RecorderStatus status)
{
    AUTO_BUFFER Buffer line = {0};
    buffer_format(&line, "recording %.1f s, %s samples, %s lost", (double)status.elapsed / 1e9,
                  text_count(status.samples).text, text_count(status.lost).text);
    if (status.hidden_share > 0.005)
        buffer_format(&line, "; kernel %.0f%%, unseen", 100 * status.hidden_share);
    status_line_show(buffer_text(&line));
}

static Error *follow(Live *live, const char *database)
{
    Error *error = NULL;
    for (uint64_t due = 0; !error && !live_has_ended(live); error = live_step(live)) {
        if (stop_signal)
            recorder_stop(live->recorder);
        Error *failure = atomic_exchange(&wants_copy, false) ? save_copy(live, database) : NULL;
        if (failure)
            print_notice("%s; the recording goes on", failure->message);
        error_free(failure);
        RecorderStatus status = recorder_status(live->recorder);
        if (status.elapsed >= due) {
            show_status(status);
            due = status.elapsed + NANOSECONDS_A_SECOND / 5;
        }
    }
    status_line_hide();
    return error;
}

static Error *save(Live *live, DatabaseWriter *writer, const char *database, bool force)
{
    Meter meter;
    meter_start(&meter);
    Error *error = live_finish(live, &meter.progress);
    if (!error)
        error = database_writer_finish(writer, live->builder.profile,
                                       force ? REPLACE_KEEPING_OLD : REPLACE_UNLESS_NOTED);
    uint64_t elapsed = meter_stop(&meter);
    if (!error)
        import_summary_print(live->builder.profile, database, elapsed);
    return error;
}

Error *record_run(RecordOptions *recording, const ImportOptions *options, const char *database,
                  bool *should_exit)
{
    AUTO_WRITER DatabaseWriter *writer = NULL;
    TRY(database_writer_open(database, &writer));
    CaughtSignals caught = catch_signals();
    Live live = {0};
    SCOPED(history_free) History history = {.span = recording->last};
    Error *error = live_start(&live, &recording->plan, options, recording->last ? &history : NULL,
                              database_writer_samples(writer));
    if (!error) {
        announce(recording);
        error = follow(&live, database);
    }
    if (!error)
        error = save(&live, writer, database, options->force);
    release_signals(&caught);
    bool ended_by_itself =
        !error && !stop_signal && !recorder_status(live.recorder).was_interrupted;
    if (!error && recorder_has_running_command(live.recorder))
        print_notice("waiting for the command to end after SIGTERM; Ctrl-C kills it");
    int status = live_close(&live);
    if (status && ended_by_itself)
        print_notice("the command ended with exit status %d", status);
    *should_exit = stop_signal && stop_signal != SIGINT;
    return error;
}
