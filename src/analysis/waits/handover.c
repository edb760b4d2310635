#include "analysis/waits/handover.h"

typedef struct {
    uint32_t waiters;     /* that the filters leave */
    uint64_t time;        /* of the last turn */
    uint32_t last_holder; /* a party */
    Id heir;              /* the thread that it woke, unless that has blocked again */
    uint64_t seen_held;   /* when a thread first blocked since then, or 0 */
    size_t first_stretch; /* from here on, stretches await their holder */
} Queue;

void handover_add(Turns *turns, const StackTotal *total, const Sample *wait)
{
    uint64_t start = wait->time - MIN(wait->weight, wait->time);
    uint64_t woken = wait->time - MIN(wait->delay, wait->time - start);
    vec_push(turns, (Turn){start, total->object, wait->total, false});
    vec_push(turns, (Turn){woken, total->object, wait->total, true});
}

static int in_order(const void *left, const void *right)
{
    const Turn *a = left, *b = right;
    if (a->object != b->object)
        return COMPARE(a->object, b->object);
    return a->time != b->time
               ? COMPARE(a->time, b->time)
               : COMPARE(map_pair(a->is_release, a->total), map_pair(b->is_release, b->total));
}

void handover_sort(Turns *turns)
{
    vec_sort(turns, in_order);
}

/* A holder that overtook the heir is known to have had the lock only since somebody blocked on it.
 * Until then, the queue waited for the heir to get a CPU. */
static void release(WaitRanking *ranking, Queue *queue, Id id)
{
    const StackTotal *total = &ranking->analysis->profile->totals.items[id];
    uint32_t holder = ranking->shares[id].waker;
    uint64_t held_from = queue->last_holder && total->waker != queue->heir ? queue->seen_held : 0;
    size_t kept = queue->first_stretch;
    for (size_t at = kept; at < ranking->stretches.count; at++) {
        Stretch stretch = ranking->stretches.items[at];
        uint64_t weight = (stretch.to - stretch.from) * stretch.waiters;
        bool was_free = stretch.to <= held_from;
        Party *party = &ranking->parties.items[was_free ? queue->last_holder : holder];
        party->site.amount.weight += weight;
        party->delay += was_free ? weight : 0;
        stretch.party = holder;
        stretch.thread = total->waker;
        if (!was_free && stretch.thread)
            ranking->stretches.items[kept++] = stretch;
    }
    ranking->stretches.count = kept;
    *queue = (Queue){queue->waiters, queue->time, holder, total->thread, 0, kept};
}

void handover_charge(WaitRanking *ranking, Turns *turns, uint64_t from, uint64_t to)
{
    handover_sort(turns);
    Queue queue = {0};
    VEC_EACH (turn, turns) {
        if (turn == turns->items || turn->object != turn[-1].object)
            queue = (Queue){.first_stretch = ranking->stretches.count};
        Stretch since = {MAX(queue.time, from), MIN(turn->time, to), 0, queue.waiters, 0};
        if (since.waiters && since.from < since.to)
            vec_push(&ranking->stretches, since);
        queue.time = turn->time;
        bool counts = ranking->shares[turn->total].waiter;
        if (turn->is_release) {
            queue.waiters -= counts;
            release(ranking, &queue, turn->total);
            continue;
        }
        queue.waiters += counts;
        queue.seen_held = queue.seen_held ? queue.seen_held : turn->time;
        if (ranking->analysis->profile->totals.items[turn->total].thread == queue.heir)
            queue.heir = 0;
    }
}
