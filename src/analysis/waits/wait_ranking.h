/* What an analysis's threads waited for, at which of the user's lines, and who ended each wait. */
#pragma once

#include "analysis/costs/costs.h"
#include "base/interner.h"

/* Indexes into a ranking's `parties`, heaviest first. */
typedef U32Vec Parties;

/* A line's part in a row: as a waiter, as a waker, or as what a waker was doing meanwhile. */
typedef struct {
    CostSite site;
    uint32_t row;
    WaitCause cause;   /* of the waits; in `meanwhile`, what the waker did */
    WaitEnding ending; /* of a waker; ENDED_BY_THREAD for the others */
    Id thread;         /* like site.via, that of its heaviest total */
    uint64_t heaviest; /* that total's weight */
    uint64_t delay;    /* the part of its weight in which the woken waited only for a CPU */
    bool lacks_stack;  /* so whose code it was in is not known */
    bool is_asked, is_explained; /* see meanwhile.h */
    Parties meanwhile;
} Party;

/* A lock or a condition variable, or else all waits of one cause. */
typedef struct {
    WaitCause cause;
    Id object;        /* one of those that it stands for, or 0 */
    const char *name; /* "cache_mu", "0x55d0c8 in parse, main.c:12", or NULL */
    Amount amount;
    uint64_t longest; /* nanoseconds; 0 if unknown */
    /* A lock at which a pool's threads queue for their turn to wait for work. */
    bool queues_for_work;
    Parties waiters, wakers;
} WaitRow;

/* A time in which a number of threads waited for a waker. */
typedef struct {
    uint64_t from, to;
    uint32_t party, waiters;
    Id thread; /* the waker's */
} Stretch;

/* A total's places in `parties`, which are 0 if it has none, and the sum of its delays. */
typedef struct {
    uint32_t waiter, waker;
    uint64_t delay;
} WaitShare;

typedef struct {
    const Analysis *analysis;
    Costs costs;
    VEC(WaitRow) rows;
    U32Vec order;       /* of the rows, heaviest first */
    VEC(Party) parties; /* the first is blank */
    WaitShare *shares;  /* by id in the profile's totals */
    VEC(Stretch) stretches;
    uint32_t cpus_used; /* by the picked threads; 0 if samples name no CPU */
    bool has_wakers, has_unknown_endings, has_async;
    Interner row_keys, party_keys;
    Arena storage;
} WaitRanking;

/* Whether it has wall time. */
bool wait_ranking_applies(const Profile *profile);

/* The same view of all wall time. *result stays NULL if the analysis is that already. */
MUST_USE Error *wait_ranking_analyse(const Analysis *analysis, Analysis **result);

/* The analysis is of wall time, has one column, and must outlive the ranking. That needs
 * wait_ranking_free on failure too. */
MUST_USE Error *wait_ranking_build(const Analysis *analysis, WaitRanking *ranking);
void wait_ranking_free(WaitRanking *ranking);

/* Appends what these rows cannot show, one line each. */
void wait_ranking_caveats(const WaitRanking *ranking, Buffer *out);

/* Its function, or words in brackets such as "[outside the recording]". */
const char *party_name(const WaitRanking *ranking, const Party *party);

static inline bool wait_is_sleep_or_io(WaitCause cause)
{
    return cause == WAIT_SLEEP || cause == WAIT_DISK || cause == WAIT_NETWORK ||
           cause == WAIT_PIPE || cause == WAIT_CHILD;
}

/* Whether it is likely to be waiting for work, and so not held up. */
bool party_expects_work(const WaitRanking *ranking, const Party *party);

/* "lock", "sleep" and so on. */
const char *wait_row_cause(const WaitRow *row);

/* "held by" or "woken by". */
const char *wait_row_verb(const WaitRow *row);

/* The rest is for this folder. */

/* Finds or adds the party of a total's stack, with the row, cause and ending of `blank`. `owner`
 * tells the lists of one row apart. */
uint32_t wait_ranking_party(WaitRanking *ranking, Party blank, uint32_t owner,
                            const StackTotal *total);
void wait_ranking_sort(const WaitRanking *ranking, Parties *parties);
