#include "analysis/waits/likely_holder.h"

#include "analysis/waits/handover.h"
#include "base/memory.h"

#include <math.h>

/* A time in which somebody waited for the lock. It lasts until a waiter goes on. */
typedef struct {
    uint64_t from, to;
} Hold;

/* By chance, a wait's end leaves a uniform share u of the hold that it falls in. The surprise
 * -log(u) then has a mean and a variance of 1. */
typedef struct {
    uint64_t overlap;
    double surprise;
    size_t ends;
} Evidence;

typedef struct {
    const WaitRanking *ranking;
    Id object;
    Turns turns;
    VEC(Hold) holds;
    Evidence *evidence; /* by party */
} Guess;

static Error *take_waits(void *context, const Sample *samples, size_t count)
{
    Guess *guess = context;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const StackTotal *total = &guess->ranking->analysis->profile->totals.items[sample->total];
        if (total->object == guess->object && total->cause == WAIT_LOCK)
            handover_add(&guess->turns, total, sample);
    }
    return NULL;
}

/* Returns their length in all. */
static uint64_t find_holds(Guess *guess)
{
    handover_sort(&guess->turns);
    uint64_t from = 0, length = 0;
    size_t waiters = 0;
    VEC_EACH (turn, &guess->turns) {
        if (turn->is_release && turn->time > from) {
            vec_push(&guess->holds, (Hold){from, turn->time});
            length += turn->time - from;
        }
        from = turn->is_release || !waiters ? turn->time : from;
        waiters = turn->is_release ? waiters - 1 : waiters + 1;
    }
    return length;
}

/* Only the last hold that began before the span's end is looked at: a holder's span ends in it. */
static void weigh(const Guess *guess, const Sample *span, Evidence *evidence)
{
    size_t low = 0, high = guess->holds.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(guess->holds.items[middle].from < span->time ? &low : &high) = middle;
    }
    Hold hold = guess->holds.items[low];
    if (span->time <= hold.from || span->time >= hold.to)
        return;
    evidence->overlap += MIN(span->weight, span->time - hold.from);
    evidence->surprise -= log((double)(hold.to - span->time) / (double)(hold.to - hold.from));
    evidence->ends++;
}

static Error *take_others(void *context, const Sample *samples, size_t count)
{
    const Guess *guess = context;
    const Profile *profile = guess->ranking->analysis->profile;
    Id process = profile->wait_objects.items[guess->object].process;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const StackTotal *total = &profile->totals.items[sample->total];
        uint32_t party = guess->ranking->shares[sample->total].waiter;
        if (party && wait_is_sleep_or_io(total->cause) && !total->estimated &&
            profile->threads.items[total->thread].process == process)
            weigh(guess, sample, &guess->evidence[party]);
    }
    return NULL;
}

static bool convinces(const Evidence *evidence, uint64_t held)
{
    double ends = (double)evidence->ends;
    return evidence->overlap > held / 3 &&
           evidence->surprise > MAX(2 * ends, ends + 3 * sqrt(ends) + 2);
}

static Error *gather(Guess *guess, uint64_t *held)
{
    Profile *profile = guess->ranking->analysis->profile;
    TRY(profile->store->scan_samples(profile, 0, UINT64_MAX, (SampleSink){take_waits, guess},
                                     NULL));
    *held = find_holds(guess);
    return *held ? profile->store->scan_samples(profile, 0, UINT64_MAX,
                                                (SampleSink){take_others, guess}, NULL)
                 : NULL;
}

/* If two lines fit, neither is named. */
Error *likely_holder_find(const WaitRanking *ranking, const WaitRow *lock, const Party **holder)
{
    *holder = NULL;
    if (!lock->object || !ranking->analysis->profile->store)
        return NULL;
    AUTO_FREE Evidence *evidence = NEW_ARRAY(Evidence, ranking->parties.count);
    Guess guess = {.ranking = ranking, .object = lock->object, .evidence = evidence};
    uint64_t held = 0;
    Error *error = gather(&guess, &held);
    vec_free(&guess.turns);
    vec_free(&guess.holds);
    size_t fitting = 0;
    for (size_t at = 1; !error && at < ranking->parties.count; at++)
        if (convinces(&evidence[at], held))
            *holder = fitting++ ? NULL : &ranking->parties.items[at];
    return error;
}
