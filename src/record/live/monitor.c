#include "record/live/monitor.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "base/os/thread_pool.h"
#include "record/live/snapshot.h"

enum {
    INTERVAL = NANOSECONDS_A_SECOND / 2,
    REST_FACTOR = 10, /* a snapshot that takes long is followed by a longer rest */
};

struct Monitor {
    Live *live;
    ThreadPool thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool wants_whole, wants_annotations, should_stop;
    Profile *ready;
    bool is_whole; /* the last snapshot */
    Error *error;
};

/* Takes one if it is due and the last has been fetched, or if another kind is wanted. */
static Error *offer(Monitor *monitor, uint64_t *due)
{
    uint64_t start = clock_now(CLOCK_MONOTONIC), used = clock_now(CLOCK_THREAD_CPUTIME_ID);
    pthread_mutex_lock(&monitor->lock);
    bool is_whole = monitor->wants_whole, annotates = monitor->wants_annotations;
    bool is_wanted = is_whole != monitor->is_whole || (start >= *due && !monitor->ready);
    is_wanted &= !monitor->should_stop;
    pthread_mutex_unlock(&monitor->lock);
    if (!is_wanted)
        return NULL;
    AUTO_PROFILE Profile *snapshot = NULL;
    TRY(snapshot_take(monitor->live, is_whole, &snapshot));
    if (annotates)
        TRY(snapshot_annotate(snapshot));
    uint64_t rest = REST_FACTOR * (clock_now(CLOCK_THREAD_CPUTIME_ID) - used);
    *due = live_has_ended(monitor->live) ? UINT64_MAX
                                         : start + MIN(MAX(rest, INTERVAL), 4ULL * INTERVAL);
    pthread_mutex_lock(&monitor->lock);
    Profile *stale = monitor->ready;
    monitor->ready = snapshot;
    monitor->is_whole = is_whole;
    pthread_mutex_unlock(&monitor->lock);
    snapshot = stale;
    return NULL;
}

/* After the recording's end. Returns false when it should stop. */
static bool await_request(Monitor *monitor, bool has_offered_last)
{
    pthread_mutex_lock(&monitor->lock);
    while (!monitor->should_stop && monitor->wants_whole == monitor->is_whole &&
           (has_offered_last || monitor->ready))
        pthread_cond_wait(&monitor->changed, &monitor->lock);
    bool goes_on = !monitor->should_stop;
    pthread_mutex_unlock(&monitor->lock);
    return goes_on;
}

static Error *follow(Monitor *monitor)
{
    uint64_t due = clock_now(CLOCK_MONOTONIC) + INTERVAL * 4 / 5;
    while (!live_has_ended(monitor->live)) {
        TRY(offer(monitor, &due));
        TRY(live_step(monitor->live));
    }
    for (due = 0; await_request(monitor, due == UINT64_MAX);)
        TRY(offer(monitor, &due));
    return NULL;
}

static void run(void *context)
{
    Monitor *monitor = context;
    Error *error = follow(monitor);
    recorder_stop(monitor->live->recorder);
    pthread_mutex_lock(&monitor->lock);
    monitor->error = error;
    pthread_mutex_unlock(&monitor->lock);
}

Monitor *monitor_start(Live *live)
{
    Monitor *monitor = NEW(Monitor);
    monitor->live = live;
    monitor->thread.limit = 1;
    thread_pool_add(&monitor->thread, (PoolJob){run, monitor, false});
    return monitor;
}

Error *monitor_next(Monitor *monitor, bool is_whole, const Profile *shown, Profile **snapshot)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->wants_whole = is_whole;
    monitor->wants_annotations = shown && snapshot_was_annotated(shown);
    *snapshot = is_whole == monitor->is_whole ? monitor->ready : NULL;
    if (*snapshot)
        monitor->ready = NULL;
    Error *error = *snapshot ? NULL : monitor->error;
    if (error)
        monitor->error = NULL;
    pthread_cond_signal(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
    return error;
}

void monitor_stop(Monitor *monitor)
{
    if (!monitor)
        return;
    recorder_stop(monitor->live->recorder);
    pthread_mutex_lock(&monitor->lock);
    monitor->should_stop = true;
    pthread_cond_signal(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
    thread_pool_close(&monitor->thread);
    profile_free(monitor->ready);
    error_free(monitor->error);
    free(monitor);
}
