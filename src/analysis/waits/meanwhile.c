#include "analysis/waits/meanwhile.h"

/* A change in the number of threads that wait for one party and thread. */
typedef struct {
    uint64_t thread; /* see thread_key */
    uint32_t party;
    int32_t waiters; /* first the change, then the number from here on */
    uint64_t time;
    uint64_t waited; /* before here */
} Level;

typedef struct {
    WaitRanking *ranking;
    VEC(Level) levels;
    U32Vec runs;    /* where each party and thread's levels start, and then the end */
    Map first_runs; /* by thread key: 1 + an index into those */
} Inquiry;

/* A renamed thread has several rows. */
static uint64_t thread_key(const Profile *profile, Id id)
{
    const Thread *thread = &profile->threads.items[id];
    return map_pair(profile->processes.items[thread->process].recording, thread->tid);
}

static int in_order(const void *left, const void *right)
{
    const Level *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->party != b->party ? COMPARE(a->party, b->party)
                                  : COMPARE(a->time, b->time);
}

static void make_levels(Inquiry *inquiry)
{
    const WaitRanking *ranking = inquiry->ranking;
    VEC_EACH (stretch, &ranking->stretches) {
        const Party *party = &ranking->parties.items[stretch->party];
        if (!party->is_asked || party->is_explained || party->ending != ENDED_BY_THREAD)
            continue;
        uint64_t thread = thread_key(ranking->analysis->profile, stretch->thread);
        int32_t waiters = (int32_t)stretch->waiters;
        vec_push(&inquiry->levels, (Level){thread, stretch->party, waiters, stretch->from, 0});
        vec_push(&inquiry->levels, (Level){thread, stretch->party, -waiters, stretch->to, 0});
    }
    vec_sort(&inquiry->levels, in_order);
    for (uint32_t at = 0; at < inquiry->levels.count; at++) {
        Level *level = &inquiry->levels.items[at];
        if (at && level->thread == level[-1].thread && level->party == level[-1].party) {
            level->waited =
                level[-1].waited + (uint64_t)level[-1].waiters * (level->time - level[-1].time);
            level->waiters += level[-1].waiters;
            continue;
        }
        vec_push(&inquiry->runs, at);
        map_get_or_put(&inquiry->first_runs, level->thread, (uint32_t)inquiry->runs.count);
    }
    vec_push(&inquiry->runs, (uint32_t)inquiry->levels.count);
}

static uint64_t waited_until(const Inquiry *inquiry, size_t run, uint64_t time)
{
    size_t low = inquiry->runs.items[run], high = inquiry->runs.items[run + 1];
    if (time <= inquiry->levels.items[low].time)
        return 0;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(inquiry->levels.items[middle].time <= time ? &low : &high) = middle;
    }
    const Level *level = &inquiry->levels.items[low];
    return level->waited + (uint64_t)level->waiters * (time - level->time);
}

static void charge(WaitRanking *ranking, uint32_t waker, const StackTotal *total, WaitCause cause,
                   uint64_t weight)
{
    if (!weight)
        return;
    Party blank = {
        .row = ranking->parties.items[waker].row, .cause = cause, .ending = ENDED_BY_THREAD};
    uint32_t index = wait_ranking_party(ranking, blank, waker, total);
    amount_add(&ranking->parties.items[index].site.amount, (Amount){1, weight});
}

static void take_span(Inquiry *inquiry, const StackTotal *total, const Sample *span)
{
    uint64_t thread = thread_key(inquiry->ranking->analysis->profile, total->thread);
    uint64_t start = span->time - MIN(span->weight, span->time);
    uint64_t woken = span->time - MIN(span->delay, span->time - start);
    for (size_t next = map_get(&inquiry->first_runs, thread); next && next < inquiry->runs.count;
         next++) {
        const Level *first = &inquiry->levels.items[inquiry->runs.items[next - 1]];
        if (first->thread != thread)
            break;
        uint64_t middle = waited_until(inquiry, next - 1, woken);
        charge(inquiry->ranking, first->party, total, total->cause,
               middle - waited_until(inquiry, next - 1, start));
        if (span->delay)
            charge(inquiry->ranking, first->party, total, WAIT_PREEMPTED,
                   waited_until(inquiry, next - 1, span->time) - middle);
    }
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Inquiry *inquiry = context;
    const Analysis *analysis = inquiry->ranking->analysis;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const StackTotal *total = &analysis->profile->totals.items[sample->total];
        if (total->event == analysis->selection.event)
            take_span(inquiry, total, sample);
    }
    return NULL;
}

Error *meanwhile_find(WaitRanking *ranking)
{
    Profile *profile = ranking->analysis->profile;
    Inquiry inquiry = {.ranking = ranking};
    make_levels(&inquiry);
    Error *error = NULL;
    if (inquiry.levels.count)
        error = profile->store->scan_samples(profile, ranking->analysis->shape.from, UINT64_MAX,
                                             (SampleSink){take_samples, &inquiry}, NULL);
    VEC_EACH (party, &ranking->parties) {
        party->is_explained |= party->is_asked;
        wait_ranking_sort(ranking, &party->meanwhile);
    }
    vec_free(&inquiry.levels);
    vec_free(&inquiry.runs);
    map_free(&inquiry.first_runs);
    return error;
}

const char *meanwhile_words(WaitCause cause)
{
    static const char *const words[WAIT_CAUSE_COUNT] = {
        [WAIT_NONE] = "running",
        [WAIT_LOCK] = "waiting for a lock",
        [WAIT_CONDITION] = "waiting on a condition",
        [WAIT_SLEEP] = "sleeping",
        [WAIT_DISK] = "waiting for the disk",
        [WAIT_NETWORK] = "waiting for the network",
        [WAIT_PIPE] = "waiting for a pipe",
        [WAIT_POLL] = "polling",
        [WAIT_CHILD] = "waiting for a child",
        [WAIT_PAGE_FAULT] = "waiting for a page",
        [WAIT_PREEMPTED] = "waiting for a CPU",
        [WAIT_OTHER] = "blocked",
    };
    return words[cause];
}
