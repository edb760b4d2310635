/* Cuts each thread's life into the spans of the event `wall`. All zero is the start.
 *
 * Switches give the spans' times. Running time takes its stack from the thread's next sample of the
 * CPU, so each sample stands for the time that the thread ran since the one before. A short wait
 * whose stack was not caught takes after the thread's last one of about its length. A preemption
 * without a stack takes that of a wait just before or after it, or else that of the next sample. */
#pragma once

#include "base/map.h"
#include "profile/build/trim.h"

typedef struct {
    StackTotal what; /* without an event or sums */
    uint64_t start, end;
    uint64_t woken; /* 0 if unknown */
} LifeSpan;

typedef VEC(LifeSpan) LifeSpans;

typedef struct {
    uint64_t start;        /* of the recording; set it before the first call */
    bool may_miss_ends;    /* of waits, which are then left out */
    LifeSpans done;        /* for the caller to take */
    uint64_t wakers_since; /* when every wake-up by a recorded thread began to be seen; 0 if not */
    uint64_t missed_ends;
    uint64_t blocked, estimated, unexplained; /* nanoseconds; the last two are parts of the first */
    Map by_tid;                               /* to an index into `threads`, plus one */
    VEC(struct Life) threads;
    Map last_exits; /* by mourner and whether it was a thread, to such an index; 0 mourns every
                       process */
} Lives;

/* A thread at a moment. */
typedef struct {
    uint32_t pid, tid;
    Id thread; /* its row under its present name; 0, as is `pid`, if the record does not tell */
    uint64_t time;
} Moment;

typedef struct {
    WaitEnding ending;
    Id thread, stack;
} Waker;

void lives_begin(Lives *lives, Moment now, Id creator);

/* A command that we start is recorded only from its exec on. */
void lives_exec(Lives *lives, Moment now);

/* `mourner` is the process that may wait for this end: the thread's own, or else its parent. */
void lives_exit(Lives *lives, Moment now, uint32_t mourner);

void lives_sample(Lives *lives, Moment now, Id stack, Id sampled);

/* The thread is about to leave the CPU, or has been blocked from before `since` until now. `what`
 * has the stack, the cause and the object. */
void lives_explain_next(Lives *lives, Moment now, StackTotal what);
void lives_explain_present(Lives *lives, Moment now, uint64_t since, StackTotal what);

void lives_leave(Lives *lives, Moment now, bool is_preempted);
void lives_enter(Lives *lives, Moment now);

/* Whether a wake-up of this thread would be news. */
bool lives_await_waker(const Lives *lives, uint32_t tid);
void lives_wake(Lives *lives, uint32_t tid, uint64_t time, Waker waker);

/* The last row of a thread that is or was recorded, or 0. */
Id lives_thread(const Lives *lives, uint32_t tid);

/* Appends the spans that are not done yet, as if the recording ended at `time`. */
void lives_peek(const Lives *lives, uint64_t time, LifeSpans *spans);

/* Makes them done. */
void lives_finish(Lives *lives, uint64_t time);

/* Appends the place of every stack id that it holds. */
void lives_find_stacks(Lives *lives, IdPointers *held);

void lives_free(Lives *lives);
