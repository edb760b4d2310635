#include "analysis/waits/wait_ranking.h"

#include "analysis/waits/async_poll.h"
#include "analysis/waits/handover.h"
#include "base/memory.h"
#include "profile/wall.h"

#include <inttypes.h>
#include <string.h>

/* Any other owner is a waker's own index. */
static const uint32_t of_waiters = 0, of_wakers = UINT32_MAX;

enum {
    SMALLEST_PAGE = 4096
};

bool wait_ranking_applies(const Profile *profile)
{
    return wall_event(profile);
}

Error *wait_ranking_analyse(const Analysis *analysis, Analysis **result)
{
    const char *event = analysis->shape.event;
    if (!wait_ranking_applies(analysis->profile))
        return error_new("the profile has no wall time; `stackview record --wall` adds it");
    if (event_is_wall(&analysis->profile->events.items[analysis->selection.event]) &&
        (!event || strcmp(event, WALL_EVENT_NAME) == 0))
        return NULL;
    AUTO_SHAPE Shape shape = shape_copy(&analysis->shape);
    free(shape.event);
    shape.event = string_copy(WALL_EVENT_NAME);
    return analysis_new(analysis->profile, &shape, analysis, NULL, result);
}

static CostSite site_of(const WaitRanking *ranking, Id stack)
{
    return costs_site_of(&ranking->costs,
                         &ranking->costs.charges.items[ranking->costs.charge_of[stack]]);
}

uint32_t wait_ranking_party(WaitRanking *ranking, Party blank, uint32_t owner,
                            const StackTotal *total)
{
    CostSite site = site_of(ranking, total->stack);
    /* Where no line tells them apart, the names of their threads do. */
    const char *thread = ranking->analysis->profile->threads.items[total->thread].name;
    blank.lacks_stack = !total->stack;
    uint64_t key[] = {map_pair(blank.row, owner), map_pair(blank.cause, blank.ending),
                      map_pair(site.file, site.line), map_pair(site.label, blank.lacks_stack),
                      site.label || !total->thread ? 0 : hash_bytes(thread, strlen(thread))};
    bool is_new;
    uint32_t index = interner_add(&ranking->party_keys, key, sizeof key, &is_new);
    if (is_new) {
        blank.site = site;
        blank.site.amount = (Amount){0};
        vec_push(&ranking->parties, blank);
        WaitRow *row = &ranking->rows.items[blank.row];
        Parties *list = owner == of_waiters  ? &row->waiters
                        : owner == of_wakers ? &row->wakers
                                             : &ranking->parties.items[owner].meanwhile;
        if (blank.ending != ENDED_UNKNOWN)
            vec_push(list, index);
    }
    Party *party = &ranking->parties.items[index];
    if (total->weight >= party->heaviest) {
        party->heaviest = total->weight;
        party->thread = total->thread;
        party->site.via = site.via;
    }
    return index;
}

/* A global is one row in all runs and processes of its program. Without an object, locks are told
 * apart by where they are taken. */
static uint32_t row_for(WaitRanking *ranking, const StackTotal *total)
{
    const Profile *profile = ranking->analysis->profile;
    const WaitObject *object = &profile->wait_objects.items[total->object];
    AUTO_BUFFER Buffer key = {0};
    buffer_format(&key, "%u ", total->cause);
    if (total->object && *object->name) {
        buffer_format(&key, "%" PRIu64 " %s\n%s", object->address % SMALLEST_PAGE, object->name,
                      profile->processes.items[object->process].name);
    } else if (total->object) {
        buffer_format(&key, "#%u", total->object);
    } else if (total->cause == WAIT_LOCK || total->cause == WAIT_CONDITION) {
        CostSite site = site_of(ranking, total->stack);
        buffer_format(&key, "@%u %u %u", site.label, site.file, site.line);
    }
    bool is_new;
    uint32_t number = interner_add_string(&ranking->row_keys, buffer_text(&key), &is_new);
    if (is_new)
        vec_push(&ranking->rows, (WaitRow){.cause = total->cause, .object = total->object});
    return number - 1;
}

/* Whoever released a lock held it, even if the thread that it woke is filtered out. */
static void add_total(WaitRanking *ranking, Id id, bool splits)
{
    const StackTotal *total = &ranking->analysis->profile->totals.items[id];
    Amount amount = analysis_amount(ranking->analysis, id);
    splits = splits && handover_applies(total);
    ranking->has_wakers |= total->waker_stack || total->ending == ENDED_FROM_OUTSIDE;
    if (!total->cause || (!amount.samples && !splits))
        return;
    WaitShare *share = &ranking->shares[id];
    Party blank = {
        .row = row_for(ranking, total), .cause = total->cause, .ending = ENDED_BY_THREAD};
    if (amount.samples) {
        share->waiter = wait_ranking_party(ranking, blank, of_waiters, total);
        amount_add(&ranking->parties.items[share->waiter].site.amount, amount);
        amount_add(&ranking->rows.items[blank.row].amount, amount);
    }
    if (total->cause == WAIT_PREEMPTED || total->cause == WAIT_SLEEP)
        return;
    blank.ending = total->ending;
    ranking->has_unknown_endings |= total->ending == ENDED_UNKNOWN;
    StackTotal waker = {0};
    if (blank.ending == ENDED_BY_THREAD)
        waker = (StackTotal){
            .thread = total->waker, .stack = total->waker_stack, .weight = total->weight};
    share->waker = wait_ranking_party(ranking, blank, of_wakers, &waker);
    amount_add(&ranking->parties.items[share->waker].site.amount,
               (Amount){amount.samples, splits ? 0 : amount.weight});
}

typedef struct {
    WaitRanking *ranking;
    uint64_t from, to;
    bool splits;
    Turns turns;
    Map cpus; /* to their samples */
} Scan;

static void take_wait(Scan *scan, const StackTotal *total, Sample wait)
{
    WaitRanking *ranking = scan->ranking;
    WaitShare *share = &ranking->shares[wait.total];
    bool splits = scan->splits && handover_applies(total);
    if (splits && share->waker)
        handover_add(&scan->turns, total, &wait);
    if (!share->waiter || !sample_clip_wait(&wait, scan->from, scan->to))
        return;
    Party *waiter = &ranking->parties.items[share->waiter];
    WaitRow *row = &ranking->rows.items[waiter->row];
    row->longest = MAX(row->longest, wait.weight);
    share->delay += wait.delay;
    waiter->delay += wait.delay;
    if (!share->waker)
        return;
    Party *waker = &ranking->parties.items[share->waker];
    waker->delay += wait.delay;
    if (splits)
        waker->site.amount.weight += wait.delay;
    else if (scan->splits && total->waker)
        vec_push(&ranking->stretches, (Stretch){wait.time - wait.weight, wait.time - wait.delay,
                                                share->waker, 1, total->waker});
}

static Error *take_samples(void *context, const Sample *samples, size_t count)
{
    Scan *scan = context;
    const Analysis *analysis = scan->ranking->analysis;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        const StackTotal *total = &analysis->profile->totals.items[sample->total];
        if (total->event == analysis->selection.event)
            take_wait(scan, total, *sample);
        else if (sample->cpu >= 0 && analysis->selection.threads[total->thread])
            map_put(&scan->cpus, (uint64_t)sample->cpu,
                    map_get(&scan->cpus, (uint64_t)sample->cpu) + 1);
    }
    return NULL;
}

/* A program that is pinned to some CPUs may have started on another. */
static uint32_t count_used(const Map *cpus)
{
    uint32_t most = 0, count = 0;
    for (size_t at = 0; at < cpus->capacity; at++)
        most = MAX(most, cpus->slots[at].value);
    for (size_t at = 0; at < cpus->capacity; at++)
        count += cpus->slots[at].value > most / 20;
    return count;
}

/* A wait is stored at its end, which may lie any time after the range. */
static Error *scan_waits(WaitRanking *ranking, bool splits)
{
    const Shape *shape = &ranking->analysis->shape;
    Profile *profile = ranking->analysis->profile;
    Scan scan = {ranking, shape->from, shape->to ? shape->to : UINT64_MAX, splits, {0}, {0}};
    Error *error = profile->store->scan_samples(profile, scan.from, UINT64_MAX,
                                                (SampleSink){take_samples, &scan}, NULL);
    handover_charge(ranking, &scan.turns, scan.from, scan.to);
    ranking->cpus_used = count_used(&scan.cpus);
    vec_free(&scan.turns);
    map_free(&scan.cpus);
    return error;
}

static int by_party(const void *left, const void *right, void *context)
{
    const Party *parties = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(parties[b].site.amount.weight, parties[a].site.amount.weight);
    return order ? order : COMPARE(a, b);
}

void wait_ranking_sort(const WaitRanking *ranking, Parties *parties)
{
    if (parties->count)
        qsort_r(parties->items, parties->count, sizeof(uint32_t), by_party, ranking->parties.items);
    while (parties->count && !ranking->parties.items[vec_last(parties)].site.amount.weight)
        parties->count--;
}

static int by_row(const void *left, const void *right, void *context)
{
    const WaitRow *rows = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(rows[b].amount.weight, rows[a].amount.weight);
    return order ? order : COMPARE(a, b);
}

static const char *name_row(WaitRanking *ranking, const WaitRow *row)
{
    const Profile *profile = ranking->analysis->profile;
    const WaitObject *object = &profile->wait_objects.items[row->object];
    if (!row->object || *object->name)
        return row->object ? object->name : NULL;
    AUTO_BUFFER Buffer name = {0};
    if (object->address)
        buffer_format(&name, "0x%" PRIx64, object->address);
    else
        buffer_format(&name, "#%u", object->number);
    VEC_EACH (index, &row->waiters) {
        const CostSite *site = &ranking->parties.items[*index].site;
        if (ranking->analysis->labels.items[site->label].kind != LABEL_FUNCTION)
            continue;
        buffer_add(&name, " in ");
        cost_site_describe(&ranking->costs, site, &name);
        break;
    }
    return arena_string(&ranking->storage, buffer_text(&name));
}

bool party_expects_work(const WaitRanking *ranking, const Party *party)
{
    static const char *const calls[] = {"accept",     "Incoming", "pause",
                                        "sigsuspend", "sigwait",  "sigtimedwait"};
    const char *via = ranking->analysis->profile->functions.items[party->site.via].key;
    for (size_t at = 0; party->site.via && at < COUNT_OF(calls); at++)
        if (strstr(via, calls[at]))
            return true;
    return party->cause == WAIT_CONDITION || party->cause == WAIT_POLL;
}

/* As in Rust's `receiver.lock().unwrap().recv()`: one thread waits for work with the lock held, on
 * the line that takes it or just after. A condition variable's own mutex is used there too, but is
 * free meanwhile, so its waits are short. */
static void mark_queues(WaitRanking *ranking)
{
    enum {
        NEAR_LINES = 3,
        LEAST_MEAN_NANOSECONDS = 1000000
    };
    SCOPED(map_free) Map expecting = {0};
    EACH_ID (id, &ranking->analysis->profile->totals) {
        const StackTotal *total = &ranking->analysis->profile->totals.items[id];
        Party party = {.site = site_of(ranking, total->stack), .cause = total->cause};
        if (total->cause && party_expects_work(ranking, &party))
            map_put(&expecting, map_pair(party.site.label, party.site.line), 1);
    }
    VEC_EACH (index, &ranking->order) {
        WaitRow *row = &ranking->rows.items[*index];
        if (row->cause != WAIT_LOCK || !row->waiters.count ||
            row->amount.weight / row->amount.samples < LEAST_MEAN_NANOSECONDS)
            continue;
        const CostSite *site = &ranking->parties.items[*row->waiters.items].site;
        for (uint32_t line = site->line; line <= site->line + NEAR_LINES && line >= site->line;
             line++)
            row->queues_for_work |= map_get(&expecting, map_pair(site->label, line)) != 0;
    }
}

Error *wait_ranking_build(const Analysis *analysis, WaitRanking *ranking)
{
    const Profile *profile = analysis->profile;
    *ranking = (WaitRanking){.analysis = analysis,
                             .costs = costs_collect(analysis),
                             .shares = NEW_ARRAY(WaitShare, profile->totals.count),
                             .has_async = async_poll_occurs(profile)};
    vec_push(&ranking->parties, (Party){0});
    bool splits = profile->store && analysis->selection.is_time && !analysis->shape.critical_path;
    EACH_ID (id, &profile->totals)
        if (profile->totals.items[id].event == analysis->selection.event)
            add_total(ranking, id, splits);
    if (profile->store)
        TRY(scan_waits(ranking, splits));
    for (uint32_t at = 0; at < ranking->rows.count; at++) {
        WaitRow *row = &ranking->rows.items[at];
        if (!row->amount.samples)
            continue;
        wait_ranking_sort(ranking, &row->waiters);
        wait_ranking_sort(ranking, &row->wakers);
        row->name = name_row(ranking, row);
        vec_push(&ranking->order, at);
    }
    if (ranking->order.count)
        qsort_r(ranking->order.items, ranking->order.count, sizeof(uint32_t), by_row,
                ranking->rows.items);
    mark_queues(ranking);
    return NULL;
}

void wait_ranking_free(WaitRanking *ranking)
{
    VEC_EACH (row, &ranking->rows) {
        vec_free(&row->waiters);
        vec_free(&row->wakers);
    }
    VEC_EACH (party, &ranking->parties)
        vec_free(&party->meanwhile);
    costs_free(&ranking->costs);
    vec_free(&ranking->rows);
    vec_free(&ranking->order);
    vec_free(&ranking->parties);
    free(ranking->shares);
    vec_free(&ranking->stretches);
    interner_free(&ranking->row_keys);
    interner_free(&ranking->party_keys);
    arena_free(&ranking->storage);
    *ranking = (WaitRanking){0};
}

void wait_ranking_caveats(const WaitRanking *ranking, Buffer *out)
{
    if (!ranking->has_wakers && ranking->has_unknown_endings)
        buffer_add(out,
                   "Holders and wakers were not recorded: `record --wall` sees them as root.\n");
    if (ranking->has_async)
        buffer_add(out, ASYNC_POLL_CAVEAT "\n");
}

const char *party_name(const WaitRanking *ranking, const Party *party)
{
    static const char *const names[WAIT_ENDING_COUNT] = {
        [ENDED_UNKNOWN] = "[unknown]",
        [ENDED_FROM_OUTSIDE] = "[outside the recording]",
        [ENDED_BY_INTERRUPT] = "[a timer or a device]",
        [ENDED_NEVER] = "[still waiting at the end]",
    };
    if (names[party->ending])
        return names[party->ending];
    return party->lacks_stack ? "[no frames]" : cost_site_name(&ranking->costs, &party->site);
}

const char *wait_row_cause(const WaitRow *row)
{
    return wait_cause_name(row->cause);
}

const char *wait_row_verb(const WaitRow *row)
{
    return row->cause == WAIT_LOCK ? "held by" : "woken by";
}
