/* Records a target with perf_event_open. A thread of its own empties the kernel's buffers, and the
 * records come out as a stream in the format of perf's pipe mode, so they are read like any other
 * recording. Nothing is written to a file. */
#pragma once

#include "input/perf/byte_source.h"
#include "record/counters.h"
#include "symbols/finder.h"

enum {
    LIMIT_RECORDER_BACKLOG = 128 << 20 /* bytes of records that wait to be unwound */
};

typedef struct {
    Target target;
    EventSpecs events;
    Sampling sampling;
    double seconds;      /* after which it stops; 0 for no limit */
    bool is_quiet;       /* a command gets /dev/null in place of the terminal */
    const char *command; /* what the recording will say that it is of */
} RecorderPlan;

typedef struct {
    uint64_t started, elapsed; /* nanoseconds, on the clock of its records */
    uint64_t samples, lost;
    uint32_t cpu_quota; /* see cpu_quota.h; 0 unless all the target's processes have the same */
    uint32_t refused;   /* processes of the target that we may not record */
    /* Whether we may not see the kernel, and then its share of the CPU time: below 0 if unknown. */
    bool hides_kernel;
    double hidden_share;
    bool has_stopped;
    bool was_interrupted; /* it stopped before the target's end */
} RecorderStatus;

typedef struct Recorder Recorder;

/* Starts the plan's command, if it has one: call it from the main thread, whose end kills
 * that. The plan and the finder must outlive the recorder. */
MUST_USE Error *recorder_start(RecorderPlan *plan, BinaryFinder *finder, Recorder **result);

/* The stream, for perf_reader_open_feed. It pauses until the next recorder_wait. */
const Feed *recorder_feed(Recorder *recorder);

/* Waits for more of the stream, which comes about twenty times a second, or for its end. */
void recorder_wait(Recorder *recorder);

/* Ends the stream soon, and sends the command SIGTERM. Safe in a signal handler. */
void recorder_stop(Recorder *recorder);

RecorderStatus recorder_status(Recorder *recorder);

/* Whether the command has yet to end, so that recorder_close would wait. */
bool recorder_has_running_command(const Recorder *recorder);

/* Stops, and waits for the command. Returns its exit status as a shell gives it. Accepts NULL. */
int recorder_close(Recorder *recorder);
