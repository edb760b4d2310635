#include "record/recorder.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "record/cpu_quota.h"
#include "record/drain.h"
#include "record/prologue.h"
#include "record/workload.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    /* A binary can be held only while it exists, and a new mapping does not wake us. */
    DRAIN_MILLISECONDS = 10,
    /* For wall time: short waits and short programs can be looked at only while they last. */
    PROBE_MILLISECONDS = 1,
    /* Beyond this many stacks of switches and wake-ups a second, they are taken in bursts. */
    WALL_SAMPLE_RATE = 30000,
    WALL_BURST = WALL_SAMPLE_RATE / 50,
    WALL_SAVINGS = WALL_SAMPLE_RATE / 2,
    ROUND_NANOSECONDS = 50000000,
    ROUND_SIZE = 1 << 20,
    /* A runtime may write its functions' names as it exits. */
    GRACE_MILLISECONDS = 5000,
    ENOUGH_TICKS = 20,
};

struct Recorder {
    RecorderPlan *plan;
    Counters counters;
    Workload workload;
    pthread_t thread;
    bool has_thread;
    atomic_bool should_stop;

    /* The draining thread's. */
    Drain drain;
    Prober prober;
    uint64_t drained_at, last_drained_at;
    uint64_t wall_allowance, allowed_until; /* samples, as far as this time */
    uint64_t complete_since;                /* 0 while such samples are not taken */
    Buffer round;
    CpuTime time_at_start, time_spent;

    pthread_mutex_t lock;
    pthread_cond_t has_news;
    Buffer backlog;
    RecorderStatus status;
    bool has_ended;

    /* The reader's. */
    Feed feed;
    Buffer reading;
    size_t read;
};

static void swap_buffers(Buffer *one, Buffer *other)
{
    Buffer kept = *one;
    *one = *other;
    *other = kept;
}

/* Returns the room that is left in the backlog. */
static size_t publish_round(Recorder *recorder)
{
    if (recorder->drain.prober)
        prober_add_clock(&recorder->prober, recorder->drained_at, recorder->complete_since,
                         &recorder->round);
    drain_end_round(&recorder->drain, &recorder->round);
    CpuTime spent = recorder->time_spent;
    uint64_t ticks = spent.user + spent.kernel;
    pthread_mutex_lock(&recorder->lock);
    if (recorder->backlog.length)
        buffer_append(&recorder->backlog, recorder->round.data, recorder->round.length);
    else
        swap_buffers(&recorder->backlog, &recorder->round);
    RecorderStatus *status = &recorder->status;
    if (!status->has_stopped)
        status->elapsed = clock_now(CLOCK_MONOTONIC) - recorder->status.started;
    status->samples = recorder->drain.samples;
    status->lost = recorder->drain.lost;
    status->hidden_share = ticks < ENOUGH_TICKS ? -1 : (double)spent.kernel / (double)ticks;
    size_t room = LIMIT_RECORDER_BACKLOG - MIN(recorder->backlog.length, LIMIT_RECORDER_BACKLOG);
    pthread_cond_signal(&recorder->has_news);
    pthread_mutex_unlock(&recorder->lock);
    buffer_truncate(&recorder->round, 0);
    return room;
}

/* A process that has gone takes its times with it, and then the last measure stays. */
static void measure_cpu_time(Recorder *recorder)
{
    if (!recorder->counters.hides_kernel)
        return;
    CpuTime now = target_cpu_time(&recorder->plan->target), start = recorder->time_at_start;
    CpuTime *spent = &recorder->time_spent;
    if (now.user >= start.user + spent->user && now.kernel >= start.kernel + spent->kernel)
        *spent = (CpuTime){now.user - start.user, now.kernel - start.kernel};
}

static bool target_has_ended(Recorder *recorder)
{
    return recorder->workload.pid ? workload_has_ended(&recorder->workload)
                                  : counters_have_ended(&recorder->counters);
}

/* Says from when on wake-ups may lack their samples. A full buffer may have missed any since the
 * drain before this one. */
static void end_complete_stretch(Recorder *recorder)
{
    uint64_t previous = MAX(recorder->last_drained_at, recorder->complete_since + 1);
    prober_add_clock(&recorder->prober,
                     recorder->drain.missed_wall_samples ? previous : recorder->drained_at, 0,
                     &recorder->round);
    recorder->drain.missed_wall_samples = false;
    recorder->complete_since = 0;
}

static void ration_wall_samples(Recorder *recorder, uint64_t elapsed)
{
    uint64_t taken = recorder->drain.wall_samples;
    uint64_t earned = (elapsed - recorder->allowed_until) * WALL_SAMPLE_RATE / NANOSECONDS_A_SECOND;
    uint64_t allowance = MIN(recorder->wall_allowance + earned, taken + WALL_SAVINGS);
    recorder->wall_allowance = allowance;
    recorder->allowed_until = elapsed;
    bool is_paused = !recorder->complete_since;
    bool should_pause = allowance < taken + (is_paused ? WALL_BURST : 0);
    if (should_pause == is_paused && !recorder->drain.missed_wall_samples)
        return;
    end_complete_stretch(recorder);
    if (should_pause != is_paused)
        counters_enable_wall(&recorder->counters, !should_pause);
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    recorder->complete_since = should_pause ? 0 : now;
    prober_add_clock(&recorder->prober, now, recorder->complete_since, &recorder->round);
}

static void probe_running_processes(Recorder *recorder)
{
    AUTO_VEC U32Vec pids = {0};
    target_processes(&recorder->plan->target, &pids);
    VEC_EACH (pid, &pids) {
        prober_add_process(&recorder->prober, *pid, &recorder->round);
        drain_rings(&recorder->drain, &recorder->round, LIMIT_RECORDER_BACKLOG);
    }
}

/* Returns whether the target's end ended it. */
static bool drain_until_stop(Recorder *recorder)
{
    AUTO_VEC VEC(struct pollfd) rings = {0};
    VEC_EACH (ring, &recorder->counters.rings)
        vec_push(&rings, (struct pollfd){ring->descriptor, POLLIN, 0});
    uint64_t limit = (uint64_t)(recorder->plan->seconds * NANOSECONDS_A_SECOND);
    uint64_t round_started = 0, next_measure = NANOSECONDS_A_SECOND / 2;
    for (size_t room = LIMIT_RECORDER_BACKLOG;;) {
        poll(rings.items, rings.count,
             recorder->drain.prober ? PROBE_MILLISECONDS : DRAIN_MILLISECONDS);
        recorder->last_drained_at = recorder->drained_at;
        recorder->drained_at = clock_now(CLOCK_MONOTONIC);
        uint64_t elapsed = recorder->drained_at - recorder->status.started;
        if (recorder->should_stop || (limit && elapsed >= limit))
            return false;
        if (target_has_ended(recorder))
            return true;
        drain_rings(&recorder->drain, &recorder->round, room);
        if (recorder->drain.prober) {
            prober_add_news(&recorder->prober, &recorder->round);
            ration_wall_samples(recorder, elapsed);
        }
        if (elapsed >= next_measure) {
            measure_cpu_time(recorder);
            next_measure = elapsed + elapsed / 2; /* it reads all of /proc */
        }
        if (recorder->round.length >= ROUND_SIZE || elapsed - round_started >= ROUND_NANOSECONDS) {
            room = publish_round(recorder);
            round_started = elapsed;
        }
    }
}

static void end_command(const Workload *workload)
{
    kill(workload->pid, SIGTERM);
    for (int waited = 0; waited < GRACE_MILLISECONDS && !workload_has_ended(workload); waited++)
        poll(NULL, 0, 1);
}

static void *run(void *context)
{
    Recorder *recorder = context;
    if (recorder->drain.prober && !recorder->plan->target.command)
        probe_running_processes(recorder);
    bool has_ended = drain_until_stop(recorder);
    counters_enable(&recorder->counters, false);
    drain_rings(&recorder->drain, &recorder->round, SIZE_MAX);
    if (recorder->drain.prober)
        end_complete_stretch(recorder);
    measure_cpu_time(recorder);
    publish_round(recorder);
    pthread_mutex_lock(&recorder->lock);
    recorder->status.has_stopped = true;
    recorder->status.was_interrupted = !has_ended;
    pthread_mutex_unlock(&recorder->lock);
    if (recorder->workload.pid && !has_ended)
        end_command(&recorder->workload);
    pthread_mutex_lock(&recorder->lock);
    recorder->has_ended = true;
    pthread_cond_signal(&recorder->has_news);
    pthread_mutex_unlock(&recorder->lock);
    return NULL;
}

static Error *start_thread(Recorder *recorder)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int cause = pthread_create(&recorder->thread, NULL, run, recorder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    recorder->has_thread = !cause;
    return cause ? error_system(cause, "cannot start the recording thread") : NULL;
}

/* This follows the start of the counters, so that no mapping falls between the two. */
static void describe_running_processes(Recorder *recorder)
{
    AUTO_VEC U32Vec pids = {0};
    target_processes(&recorder->plan->target, &pids);
    Buffer *out = &recorder->reading;
    size_t start = out->length;
    VEC_EACH (pid, &pids)
        prologue_add_process(out, *pid, recorder->counters.wants_data);
    drain_hold_binaries(&recorder->drain, out->data + start, out->length - start);
}

static uint32_t common_quota(const Target *target)
{
    AUTO_VEC U32Vec members = {0};
    if (target->cgroup)
        target_processes(target, &members);
    const U32Vec *pids = target->cgroup ? &members : &target->pids;
    uint32_t quota = pids->count ? cpu_quota_of_process(pids->items[0]) : 0;
    for (size_t at = 1; quota && at < pids->count; at++)
        quota = cpu_quota_of_process(pids->items[at]) == quota ? quota : 0;
    return quota;
}

static Error *start(Recorder *recorder)
{
    RecorderPlan *plan = recorder->plan;
    Counters *counters = &recorder->counters;
    if (plan->target.command) {
        TRY(workload_prepare(&recorder->workload, plan->target.command, plan->is_quiet));
        vec_push(&plan->target.pids, (uint32_t)recorder->workload.pid);
    }
    TRY(counters_open(counters, &plan->target, &plan->events, plan->sampling));
    recorder->status = (RecorderStatus){.cpu_quota = common_quota(&plan->target),
                                        .refused = counters->refused,
                                        .hides_kernel = counters->hides_kernel,
                                        .hidden_share = -1};
    prologue_add_header(&recorder->reading, counters, plan->command);
    if (plan->sampling.has_wall)
        prober_start(&recorder->prober, counters, plan->sampling.stack_size, &recorder->reading);
    if (!counters->hides_kernel)
        prologue_add_kernel(&recorder->reading);
    else if (!plan->target.command)
        recorder->time_at_start = target_cpu_time(&plan->target);

    if (!plan->target.command)
        counters_enable(counters, true);
    uint64_t now = recorder->complete_since = recorder->drained_at = clock_now(CLOCK_MONOTONIC);
    if (plan->sampling.has_wall)
        prober_add_clock(&recorder->prober, now, now, &recorder->round);
    if (plan->target.command)
        TRY(workload_start(&recorder->workload));
    recorder->status.started = clock_now(CLOCK_MONOTONIC);
    TRY(start_thread(recorder));
    if (!plan->target.command)
        describe_running_processes(recorder);
    return NULL;
}

static Error *supply(void *context, uint8_t *into, size_t room, size_t *count)
{
    Recorder *recorder = context;
    *count = MIN(room, recorder->reading.length - recorder->read);
    memcpy(into, buffer_text(&recorder->reading) + recorder->read, *count);
    recorder->read += *count;
    return NULL;
}

Error *recorder_start(RecorderPlan *plan, BinaryFinder *finder, Recorder **result)
{
    Recorder *recorder = NEW(Recorder);
    recorder->plan = plan;
    recorder->feed = (Feed){supply, recorder, false};
    recorder->drain = (Drain){.counters = &recorder->counters,
                              .finder = finder,
                              .prober = plan->sampling.has_wall ? &recorder->prober : NULL};
    recorder->wall_allowance = WALL_SAVINGS;
    pthread_mutex_init(&recorder->lock, NULL);
    pthread_cond_init(&recorder->has_news, NULL);
    Error *error = start(recorder);
    if (error)
        recorder_close(recorder);
    *result = error ? NULL : recorder;
    return error;
}

const Feed *recorder_feed(Recorder *recorder)
{
    return &recorder->feed;
}

void recorder_wait(Recorder *recorder)
{
    if (recorder->read < recorder->reading.length)
        return;
    recorder->read = 0;
    if (recorder->reading.capacity > 4 * ROUND_SIZE)
        buffer_free(&recorder->reading);
    buffer_truncate(&recorder->reading, 0);
    pthread_mutex_lock(&recorder->lock);
    while (!recorder->backlog.length && !recorder->has_ended)
        pthread_cond_wait(&recorder->has_news, &recorder->lock);
    swap_buffers(&recorder->reading, &recorder->backlog);
    recorder->feed.has_ended = recorder->has_ended;
    pthread_mutex_unlock(&recorder->lock);
}

void recorder_stop(Recorder *recorder)
{
    recorder->should_stop = true;
}

RecorderStatus recorder_status(Recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    RecorderStatus status = recorder->status;
    pthread_mutex_unlock(&recorder->lock);
    return status;
}

bool recorder_has_running_command(const Recorder *recorder)
{
    return recorder->workload.pid && !workload_has_ended(&recorder->workload);
}

int recorder_close(Recorder *recorder)
{
    if (!recorder)
        return 0;
    recorder_stop(recorder);
    if (recorder->has_thread)
        pthread_join(recorder->thread, NULL);
    counters_close(&recorder->counters);
    int status = workload_wait(&recorder->workload);
    drain_free(&recorder->drain);
    prober_free(&recorder->prober);
    buffer_free(&recorder->round);
    buffer_free(&recorder->backlog);
    buffer_free(&recorder->reading);
    pthread_mutex_destroy(&recorder->lock);
    pthread_cond_destroy(&recorder->has_news);
    free(recorder);
    return status;
}
