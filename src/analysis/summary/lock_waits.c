#include "analysis/summary/lock_waits.h"

#include "analysis/summary/long_waits.h"
#include "analysis/waits/likely_holder.h"
#include "analysis/waits/meanwhile.h"
#include "base/memory.h"

enum {
    MOST_LOCKS = 4,
    MOST_HOLDERS = 4,
    /* Of the time of the threads that wait for the lock. */
    LEAST_PERCENT = 10,
    LEAST_BLOCKING_PERCENT = 4,
    LEAST_CONVOY_PERCENT = 25,
    LEAST_CONVOY_WAITS = 200,
    LONGEST_CONVOY_RUN_NANOSECONDS = 1000000, /* between two waits, on average */
    LEAST_STUCK_NANOSECONDS = 500000000,
};

static const char *lock_name(const WaitRanking *waits, const WaitRow *row)
{
    const char *name = waits->analysis->profile->wait_objects.items[row->object].name;
    return row->object && *name ? name : "a lock";
}

/* A signal ends a wait too, and without wakers nothing tells that from a release. So a single wait
 * that fills the recording counts, unless a thread was seen to end it. */
static bool is_stuck(const WaitRanking *waits, Id id)
{
    const Profile *profile = waits->analysis->profile;
    const StackTotal *total = &profile->totals.items[id];
    const Process *process =
        &profile->processes.items[profile->threads.items[total->thread].process];
    WaitEnding ending = waits->parties.items[waits->shares[id].waker].ending;
    return ending == ENDED_NEVER ||
           (ending != ENDED_BY_THREAD && total->samples == 1 &&
            total->weight > 2ULL * LEAST_STUCK_NANOSECONDS &&
            total->weight > profile->recordings.items[process->recording].duration / 10 * 9);
}

/* A lock's waits, without those that never ended. */
typedef struct {
    const WaitRow *row;
    uint64_t blocked;                    /* until the wake-ups */
    uint64_t lives, running, preemption; /* of the threads that waited */
    uint32_t threads;
} Contention;

static Contention measure(const WaitRanking *waits, const WaitRow *row, const uint64_t *times)
{
    const Profile *profile = waits->analysis->profile;
    AUTO_FREE bool *waited = NEW_ARRAY(bool, profile->threads.count);
    Contention result = {.row = row};
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        const WaitShare *share = &waits->shares[id];
        if (!share->waiter || &waits->rows.items[waits->parties.items[share->waiter].row] != row ||
            is_stuck(waits, id))
            continue;
        uint64_t weight = analysis_amount(waits->analysis, id).weight;
        result.blocked += weight - MIN(weight, share->delay);
        result.threads += !waited[total->thread];
        result.lives += waited[total->thread] ? 0 : times[total->thread];
        waited[total->thread] = true;
    }
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        uint64_t weight = waited[total->thread] ? analysis_amount(waits->analysis, id).weight : 0;
        result.running += total->cause == WAIT_NONE ? weight : 0;
        result.preemption += total->cause == WAIT_PREEMPTED ? weight : 0;
    }
    return result;
}

static bool matters(const Contention *lock, uint64_t weight, double least_percent)
{
    return weight >= LEAST_WAIT_NANOSECONDS &&
           amount_percent((Amount){0, weight}, (Amount){0, lock->lives}) >= least_percent;
}

/* Where sections are short, a wait is mostly for the woken to get a CPU. Other programs cannot make
 * threads block this often, though, since they preempt a holder far more rarely. */
static bool is_convoy(const Contention *lock)
{
    uint64_t count = lock->row->amount.samples;
    return count >= LEAST_CONVOY_WAITS && lock->running / count < LONGEST_CONVOY_RUN_NANOSECONDS &&
           !lock->row->queues_for_work && matters(lock, lock->blocked, LEAST_CONVOY_PERCENT);
}

static const char *tell_waiters(Summary *summary, const Contention *lock)
{
    const WaitRow *row = lock->row;
    const char *longest = row->longest ? summary_text(summary, " and up to %s at a time",
                                                      text_duration(row->longest).text)
                                       : "";
    return summary_text(summary, "%u thread%s waited for it, for %s in all%s, most in %s.",
                        lock->threads, lock->threads == 1 ? "" : "s",
                        text_duration(row->amount.weight).text, longest,
                        party_place(summary, &summary->waits->parties.items[*row->waiters.items]));
}

static void add_lock_finding(Summary *summary, const Contention *lock, Diagnosis diagnosis,
                             uint64_t weight)
{
    diagnosis.rank = amount_percent((Amount){0, weight}, (Amount){0, lock->lives});
    add_wait_finding(summary, diagnosis, weight);
}

static const char blocking_advice[] =
    "Take what is needed under the lock, and release it before sleeping or doing I/O.";

static const char *blocking_title(Summary *summary, const Contention *lock, WaitCause cause,
                                  const char *link)
{
    const char *what = cause == WAIT_SLEEP ? "Sleep" : cause == WAIT_CHILD ? "Waiting" : "I/O";
    return summary_text(summary, "%s%s holding %s", what, link,
                        lock_name(summary->waits, lock->row));
}

static void diagnose_likely_holder(Summary *summary, const Contention *lock, const Party *holder,
                                   uint64_t weight)
{
    Diagnosis diagnosis = {
        .kind = "blocking-under-lock",
        .title = blocking_title(summary, lock, holder->cause, ", probably"),
        .place = holder->site,
        .evidence = summary_text(summary,
                                 "%s Those waits end just after this line's do. As root, `record "
                                 "--wall` sees the holder for certain.",
                                 tell_waiters(summary, lock)),
        .advice = blocking_advice,
    };
    add_lock_finding(summary, lock, diagnosis, weight);
}

/* Without a holder, only the waiters' own preemption hints that a holder lacked a CPU. */
static void diagnose_unheld(Summary *summary, const Contention *lock, uint64_t weight)
{
    const WaitRanking *waits = summary->waits;
    const Party *holder = NULL;
    if (!waits->has_wakers)
        error_free(likely_holder_find(waits, lock->row, &holder));
    if (holder && !party_expects_work(waits, holder))
        diagnose_likely_holder(summary, lock, holder, weight);
    if (holder || !matters(lock, weight, LEAST_PERCENT) ||
        (weight / 4 < lock->preemption && !is_convoy(lock)))
        return;
    Diagnosis diagnosis = {
        .kind = "contended-lock",
        .title = summary_text(summary, "Waiting for %s", lock_name(waits, lock->row)),
        .place = waits->parties.items[*lock->row->waiters.items].site,
        .evidence =
            summary_text(summary, "%s Its holder was not recorded.", tell_waiters(summary, lock)),
        .advice = waits->has_wakers
                      ? "Record the holder's process too, to see what it does meanwhile."
                      : "Record with --wall as root, to see who holds it and why.",
    };
    add_lock_finding(summary, lock, diagnosis, weight);
}

/* What the holders did, less their waits for a CPU or for work. */
typedef struct {
    uint64_t weight;
    const Party *holder, *deed; /* the heaviest */
} Blame;

static void blame(Blame *sum, const Party *holder, const Party *deed)
{
    sum->weight += deed->site.amount.weight;
    if (!sum->deed || deed->site.amount.weight > sum->deed->site.amount.weight)
        *sum = (Blame){sum->weight, holder, deed};
}

static void diagnose_blocked_holder(Summary *summary, const Contention *lock, Blame blocking)
{
    WaitCause cause = blocking.deed->cause;
    Diagnosis diagnosis = {
        .kind = "blocking-under-lock",
        .title = blocking_title(summary, lock, cause, " while"),
        .place = blocking.deed->site,
        .evidence = summary_text(
            summary, "%s For %.0f%% of that its holder was %s here, and then released it in %s.",
            tell_waiters(summary, lock),
            amount_percent(blocking.deed->site.amount, lock->row->amount), meanwhile_words(cause),
            party_place(summary, blocking.holder)),
        .advice = blocking_advice,
    };
    add_lock_finding(summary, lock, diagnosis, blocking.weight);
}

static void diagnose_busy_holder(Summary *summary, const Contention *lock, const Party *holder,
                                 uint64_t weight)
{
    const Party *parties = summary->waits->parties.items,
                *deed = &parties[*holder->meanwhile.items];
    if (deed->cause == WAIT_PREEMPTED && holder->meanwhile.count > 1)
        deed = &parties[holder->meanwhile.items[1]];
    Diagnosis diagnosis = {
        .kind = "contended-lock",
        .title = summary_text(summary, "Contention while holding %s",
                              lock_name(summary->waits, lock->row)),
        .place = holder->site,
        .evidence = summary_text(summary,
                                 "%s For %.0f%% of that they waited for the release here. Its "
                                 "thread was %s in %s meanwhile.",
                                 tell_waiters(summary, lock),
                                 amount_percent(holder->site.amount, lock->row->amount),
                                 meanwhile_words(deed->cause), party_place(summary, deed)),
        .advice =
            "Do less while holding it, or split the data so that threads take different locks.",
    };
    add_lock_finding(summary, lock, diagnosis, weight);
}

static void diagnose(Summary *summary, const Contention *lock)
{
    const WaitRanking *waits = summary->waits;
    Blame blocking = {0};
    uint64_t culpable = 0, most = 0, unseen = lock->blocked;
    const Party *worst = NULL;
    VEC_EACH (index, &lock->row->wakers) {
        const Party *holder = &waits->parties.items[*index];
        uint64_t own = 0;
        if (holder->ending == ENDED_BY_THREAD)
            unseen -= MIN(unseen, holder->site.amount.weight);
        VEC_EACH (inner, &holder->meanwhile) {
            const Party *deed = &waits->parties.items[*inner];
            if (deed->cause == WAIT_PREEMPTED || party_expects_work(waits, deed))
                continue;
            own += deed->site.amount.weight;
            if (wait_is_sleep_or_io(deed->cause))
                blame(&blocking, holder, deed);
        }
        culpable += own;
        worst = own > most ? holder : worst;
        most = MAX(most, own);
    }
    if (blocking.deed && matters(lock, blocking.weight, LEAST_BLOCKING_PERCENT) &&
        blocking.weight >= culpable / 2)
        diagnose_blocked_holder(summary, lock, blocking);
    else if (worst && matters(lock, culpable, LEAST_PERCENT))
        diagnose_busy_holder(summary, lock, worst, culpable);
    else if (worst && is_convoy(lock))
        diagnose_busy_holder(summary, lock, worst, lock->blocked);
    else if (!lock->row->queues_for_work)
        diagnose_unheld(summary, lock, unseen);
}

void find_contended_locks(Summary *summary)
{
    WaitRanking *waits = timed_waits(summary);
    if (!waits)
        return;
    AUTO_FREE uint64_t *times = active_times(waits);
    AUTO_VEC VEC(Contention) locks = {0};
    size_t tries = 4 * (size_t)MOST_LOCKS;
    VEC_EACH (index, &waits->order) {
        const WaitRow *row = &waits->rows.items[*index];
        if (row->cause != WAIT_LOCK)
            continue;
        if (!tries-- || locks.count == MOST_LOCKS)
            break;
        Contention lock = measure(waits, row, times);
        if (!matters(&lock, lock.blocked, LEAST_BLOCKING_PERCENT))
            continue;
        vec_push(&locks, lock);
        for (size_t at = 0; at < MIN(row->wakers.count, MOST_HOLDERS); at++)
            waits->parties.items[row->wakers.items[at]].is_asked = true;
    }
    error_free(meanwhile_find(waits));
    VEC_EACH (lock, &locks)
        diagnose(summary, lock);
}

void find_stuck_threads(Summary *summary)
{
    const WaitRanking *waits = timed_waits(summary);
    if (!waits)
        return;
    const Profile *profile = waits->analysis->profile;
    AUTO_FREE uint64_t *times = active_times(waits);
    Amount stuck = {0};
    uint64_t longest = 0;
    Id worst = 0;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        uint64_t weight = analysis_amount(waits->analysis, id).weight;
        if (total->cause != WAIT_LOCK || !is_stuck(waits, id) || weight < LEAST_STUCK_NANOSECONDS ||
            weight < times[total->thread] / 2 ||
            waits->rows.items[waits->parties.items[waits->shares[id].waiter].row].queues_for_work)
            continue;
        amount_add(&stuck, (Amount){1, weight});
        worst = weight > longest ? id : worst;
        longest = MAX(longest, weight);
    }
    if (!worst)
        return;
    const Party *party = &waits->parties.items[waits->shares[worst].waiter];
    const Thread *thread = &profile->threads.items[profile->totals.items[worst].thread];
    const char *others = stuck.samples > 1
                             ? summary_text(summary, " In all, %s threads are stuck on locks.",
                                            text_count(stuck.samples).text)
                             : "";
    Diagnosis diagnosis = {
        .kind = "stuck-thread",
        .title = "Thread stuck on a lock",
        .place = party->site,
        .evidence = summary_text(summary, "The thread %s (%u) waited %s for %s, until the end.%s",
                                 thread->name, thread->tid, text_duration(longest).text,
                                 lock_name(waits, &waits->rows.items[party->row]), others),
        .advice = "Look for a deadlock: a lock taken twice, two taken in opposite orders, or one "
                  "that is never released.",
    };
    add_wait_finding(summary, diagnosis, stuck.weight);
}
