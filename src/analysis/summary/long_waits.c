#include "analysis/summary/long_waits.h"

#include "analysis/select/event.h"
#include "analysis/waits/async_poll.h"
#include "analysis/waits/meanwhile.h"
#include "base/memory.h"
#include "profile/wall.h"

enum {
    LEAST_BLOCKING_NANOSECONDS = 1000000, /* of the mean wait in a poll */
    LEAST_BLOCKING_PERCENT = 5,           /* of the time of the threads that poll */
    LEAST_CPU_USE_PERCENT = 80,
};

/* It states what other findings explain, so it follows them. */
static const double last_rank = 0.01;

WaitRanking *timed_waits(Summary *summary)
{
    WaitRanking *waits = summary->waits;
    return waits && waits->analysis->selection.is_time ? waits : NULL;
}

uint64_t *active_times(const WaitRanking *waits)
{
    const Analysis *analysis = waits->analysis;
    uint64_t *times = NEW_ARRAY(uint64_t, analysis->profile->threads.count);
    EACH_ID (id, &analysis->profile->totals) {
        const StackTotal *total = &analysis->profile->totals.items[id];
        uint64_t weight = analysis->selection.amounts[id].weight;
        if (total->cause != WAIT_PREEMPTED)
            times[total->thread] += weight - MIN(weight, waits->shares[id].delay);
    }
    return times;
}

void add_wait_finding(Summary *summary, Diagnosis diagnosis, uint64_t weight)
{
    const Analysis *wall = summary->waits->analysis;
    diagnosis.percent = amount_percent((Amount){0, weight}, wall->selection.sum);
    diagnosis.basis = summary->wall ? "of wall time" : NULL;
    diagnosis.place.amount = (Amount){0};
    diagnosis.view = "waits";
    summary_add(summary, diagnosis);
}

const char *party_place(Summary *summary, const Party *party)
{
    const WaitRanking *waits = summary->waits;
    if (!party->site.label && party->thread)
        return summary_text(summary, "the thread %s",
                            waits->analysis->profile->threads.items[party->thread].name);
    if (!party->site.label)
        return "a thread that was not recorded";
    AUTO_BUFFER Buffer text = {0};
    cost_site_describe(&waits->costs, &party->site, &text);
    return summary_text(summary, "%s", buffer_text(&text));
}

static uint64_t time_in(const Analysis *analysis, WaitCause cause)
{
    uint64_t sum = 0;
    EACH_ID (id, &analysis->profile->totals)
        if (analysis->profile->totals.items[id].cause == cause)
            sum += analysis_amount(analysis, id).weight;
    return sum;
}

/* Of the recordings that have picked samples, within the range. */
static uint64_t elapsed_time(const Analysis *analysis)
{
    const Shape *shape = &analysis->shape;
    uint64_t sum = 0;
    EACH_ID (id, &analysis->profile->recordings) {
        uint64_t end = analysis->profile->recordings.items[id].duration;
        end = shape->to ? MIN(end, shape->to) : end;
        if (analysis->selection.recordings >> id % 64 & 1)
            sum += end - MIN(end, shape->from);
    }
    return sum;
}

/* Switches alone cannot tell blocked from preempted, nor idle from held up. */
static void find_mostly_off_cpu(Summary *summary)
{
    const Analysis *analysis = summary->analysis;
    const Profile *profile = analysis->profile;
    uint64_t elapsed = elapsed_time(analysis), used = analysis->selection.sum.weight;
    if (!selection_waiting_event(profile) || !analysis->selection.is_time ||
        profile->events.items[analysis->selection.event].kind != EVENT_CPU_TIME ||
        analysis->tree->nodes.items[0].total.weight != analysis->selection.all.weight ||
        elapsed < 10ULL * LEAST_WAIT_NANOSECONDS || used > elapsed / 4)
        return;
    summary_add(summary,
                (Diagnosis){.kind = "mostly-waiting",
                            .title = "Mostly off the CPU",
                            .percent = 100 - 100.0 * (double)used / (double)elapsed,
                            .basis = "of the elapsed time",
                            .evidence = summary_text(
                                summary,
                                "These samples stand for %s of CPU time in %s. The event "
                                "off-cpu has the rest.",
                                text_duration(used).text, text_duration(elapsed).text),
                            .advice = "Record with --wall to see what each wait was for, and who "
                                      "held each lock.",
                            .view = "tree",
                            .event = "off-cpu"});
}

/* A thread that waits for its children has handed its work to them. */
void find_mostly_waiting(Summary *summary)
{
    const WaitRanking *waits = timed_waits(summary);
    if (!waits) {
        if (!wall_event(summary->analysis->profile))
            find_mostly_off_cpu(summary);
        return;
    }
    const Analysis *analysis = waits->analysis;
    uint64_t running = time_in(analysis, WAIT_NONE), runnable = running, held_up = 0, idle = 0;
    const Party *worst = NULL;
    VEC_EACH (row, &waits->rows)
        VEC_EACH (index, &row->waiters) {
            const Party *party = &waits->parties.items[*index];
            uint64_t blocked =
                party->site.amount.weight - MIN(party->site.amount.weight, party->delay);
            runnable += row->cause == WAIT_PREEMPTED ? party->site.amount.weight : party->delay;
            if (row->cause == WAIT_PREEMPTED || row->cause == WAIT_CHILD)
                continue;
            if (row->cause == WAIT_POLL && blocked > elapsed_time(analysis) / 4)
                return;
            if (party_expects_work(waits, party) || row->cause == WAIT_OTHER ||
                row->queues_for_work) {
                idle += blocked;
                continue;
            }
            held_up += blocked;
            worst = worst && worst->site.amount.weight > party->site.amount.weight ? worst : party;
        }
    if (!worst || held_up < LEAST_WAIT_NANOSECONDS || held_up / 2 < idle + running ||
        runnable > elapsed_time(analysis) / 2)
        return;
    const char *evidence = summary_text(
        summary,
        "Its threads ran for %s in %s, and were blocked for %s apart from waiting for work or for "
        "children. Of that, %s is %s in %s.%s",
        text_duration(running).text, text_duration(elapsed_time(analysis)).text,
        text_duration(held_up).text, text_duration(worst->site.amount.weight).text,
        meanwhile_words(worst->cause), party_place(summary, worst),
        waits->has_async ? " " ASYNC_POLL_CAVEAT : "");
    add_wait_finding(summary,
                     (Diagnosis){.kind = "mostly-waiting",
                                 .title = "Mostly waiting",
                                 .rank = last_rank,
                                 .evidence = evidence,
                                 .advice = "Faster code would gain little: wait less often, or do "
                                           "other work meanwhile."},
                     held_up);
}

/* A lock's finding names its holder, and a page fault is no call. */
static bool is_blocking_call(WaitCause cause)
{
    return cause && cause != WAIT_LOCK && cause != WAIT_PREEMPTED && cause != WAIT_PAGE_FAULT &&
           cause != WAIT_OTHER;
}

void find_blocking_polls(Summary *summary)
{
    const WaitRanking *waits = timed_waits(summary);
    if (!waits || !waits->has_async)
        return;
    const Profile *profile = waits->analysis->profile;
    AUTO_FREE bool *in_poll = async_poll_stacks(waits->analysis);
    AUTO_FREE uint64_t *times = active_times(waits);
    AUTO_FREE Amount *blocked = NEW_ARRAY(Amount, waits->parties.count);
    uint64_t polling = 0;
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        const WaitShare *share = &waits->shares[id];
        if (!share->waiter || !in_poll[total->stack] || !is_blocking_call(total->cause))
            continue;
        Amount amount = analysis_amount(waits->analysis, id);
        amount.weight -= MIN(amount.weight, share->delay);
        amount_add(&blocked[share->waiter], amount);
        polling += times[total->thread];
        times[total->thread] = 0;
    }
    for (size_t at = 1; at < waits->parties.count; at++) {
        const Party *party = &waits->parties.items[at];
        Amount amount = blocked[at];
        double percent = amount_percent(amount, (Amount){0, polling});
        if (amount.weight < LEAST_WAIT_NANOSECONDS || percent < LEAST_BLOCKING_PERCENT ||
            amount.weight / amount.samples < LEAST_BLOCKING_NANOSECONDS)
            continue;
        const char *evidence = summary_text(
            summary,
            "It was %s inside a poll %s time%s, for %s in all. That is %.0f%% of the time "
            "of its threads, which ran no other task meanwhile. " ASYNC_POLL_CAVEAT,
            meanwhile_words(party->cause), text_count(amount.samples).text,
            amount.samples == 1 ? "" : "s", text_duration(amount.weight).text, percent);
        add_wait_finding(summary,
                         (Diagnosis){.kind = "blocking-in-async",
                                     .title = "Blocking call in async code",
                                     .rank = percent,
                                     .place = party->site,
                                     .evidence = evidence,
                                     .advice = "Await the call's async form, or move it to "
                                               "spawn_blocking."},
                         amount.weight);
    }
}

/* If the program itself kept its CPUs busy, it was its own threads that stood in the queue. */
void find_too_few_cpus(Summary *summary)
{
    const WaitRanking *waits = timed_waits(summary);
    if (!waits || __builtin_popcountll(waits->analysis->selection.recordings) != 1)
        return;
    const Analysis *analysis = waits->analysis;
    const Recording *recording = analysis->profile->recordings.items;
    EACH_ID (id, &analysis->profile->recordings)
        if (analysis->selection.recordings >> id % 64 & 1)
            recording = &analysis->profile->recordings.items[id];
    double cpus = waits->cpus_used ? waits->cpus_used : recording->cpus;
    bool is_quota = recording->cpu_quota && recording->cpu_quota < 1000 * cpus;
    cpus = is_quota ? recording->cpu_quota / 1000.0 : cpus;
    uint64_t running = time_in(analysis, WAIT_NONE), queued = time_in(analysis, WAIT_PREEMPTED);
    double elapsed = (double)elapsed_time(analysis), offered = elapsed * cpus;
    if (queued < LEAST_WAIT_NANOSECONDS || queued < running / 2 || offered <= 0 ||
        100 * (double)running < LEAST_CPU_USE_PERCENT * offered)
        return;
    const char *evidence = summary_text(
        summary,
        "These threads kept %s%g CPU%s %.0f%% busy. On average %.1f of them could have run.",
        is_quota ? "their cgroup's quota of " : "", cpus, cpus == 1 ? "" : "s",
        MIN(100, 100 * (double)running / offered), (double)(running + queued) / elapsed);
    const char *advice = summary_text(
        summary, "More threads will not help: %s, or make the running code cheaper.",
        is_quota ? "raise the quota (a container's CPU limit)" : "allow the program more CPUs");
    add_wait_finding(
        summary,
        (Diagnosis){.kind = "too-few-cpus",
                    .title = is_quota ? "Held back by a CPU quota" : "More busy threads than CPUs",
                    .evidence = evidence,
                    .advice = advice},
        queued);
}
