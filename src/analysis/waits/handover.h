/* Who held a lock while threads waited for it. A release wakes one of them, who wakes the next, so
 * the last in a queue is woken by a thread that held the lock only briefly. Each moment of a wait
 * is therefore charged to the next release, whomever that woke. */
#pragma once

#include "analysis/waits/wait_ranking.h"

/* A thread blocks on a lock, or is woken from it. */
typedef struct {
    uint64_t time;
    Id object, total;
    bool is_release;
} Turn;

typedef VEC(Turn) Turns;

/* A wait that timed out saw no release. */
static inline bool handover_applies(const StackTotal *total)
{
    return total->cause == WAIT_LOCK && total->object && total->ending != ENDED_BY_INTERRUPT;
}

void handover_add(Turns *turns, const StackTotal *total, const Sample *wait);

/* By object, then by time. */
void handover_sort(Turns *turns);

/* Adds the time within the range to the ranking's wakers, and makes their stretches. */
void handover_charge(WaitRanking *ranking, Turns *turns, uint64_t from, uint64_t to);
