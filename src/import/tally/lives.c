#include "import/tally/lives.h"

#include "base/memory.h"

enum {
    MOST_PENDING = 1024,
    /* Another CPU may wake a thread that has yet to leave its own. */
    EARLY_WAKE_NANOSECONDS = 20000,
    /* From a process's last record to the end of a wait that it may have caused. */
    LONGEST_EXIT_NANOSECONDS = 50000000,
    /* Lengths of waits are alike within a factor of four: below 64 us, 256 us, ... 262 ms. On a
     * crowded machine, the prober can miss a wait as long as that. */
    SHORTEST_CLASS_NANOSECONDS = 64000,
    LENGTH_CLASSES = 7,
    /* Of running time. A thread is often preempted on its way into or out of a wait. */
    NEAR_WAIT_NANOSECONDS = 100000,
};

typedef enum {
    UNSEEN,
    ON_CPU,
    OFF_CPU,
    GONE,
} LifeState;

typedef struct Life {
    LifeState state;
    uint32_t pid;
    Id thread;
    uint64_t since;
    StackTotal wait; /* the present or the coming one; no cause if nothing is known */
    Waker waker;
    uint64_t woken;
    bool was_woken_early; /* before it left the CPU, so perhaps for the present wait */
    Id stack, sampled;    /* of the last sample of the CPU */
    Id wait_stack;        /* of the last wait */
    uint64_t ran;         /* since that */
    bool is_new;          /* it has yet to run, and so to have a stack */
    LifeSpans runnable;   /* they await the next */
    LifeSpans blocked;    /* they await a model */
    StackTotal *models;   /* the last explained wait of each class, or NULL */
} Life;

static Life *find_life(const Lives *lives, uint32_t tid)
{
    uint32_t number = map_get(&lives->by_tid, tid);
    return number ? &lives->threads.items[number - 1] : NULL;
}

/* One that was not seen to begin is as old as the recording. */
static Life *life_of(Lives *lives, Moment now)
{
    uint32_t number = map_get_or_put(&lives->by_tid, now.tid, (uint32_t)lives->threads.count + 1);
    if (number > lives->threads.count)
        vec_push(&lives->threads, (Life){.since = lives->start});
    Life *life = &lives->threads.items[number - 1];
    life->thread = now.thread ? now.thread : life->thread;
    life->pid = now.pid ? now.pid : life->pid;
    return life;
}

static unsigned length_class(const LifeSpan *span)
{
    unsigned rank = 0;
    while (rank < LENGTH_CLASSES && span->end - span->start >= (uint64_t)SHORTEST_CLASS_NANOSECONDS
                                                                   << 2 * rank)
        rank++;
    return rank;
}

static void add_done(Lives *lives, const Life *life, LifeSpan span)
{
    span.what.thread = span.what.thread ? span.what.thread : life->thread;
    if (!span.what.thread)
        return;
    if (span.what.cause && span.what.cause != WAIT_PREEMPTED) {
        uint64_t length = span.end - span.start;
        lives->blocked += length;
        lives->estimated += span.what.estimated ? length : 0;
        lives->unexplained += span.what.stack ? 0 : length;
    }
    vec_push(&lives->done, span);
}

static void settle_runnable(Lives *lives, Life *life)
{
    VEC_EACH (span, &life->runnable) {
        if (!span->what.stack) {
            span->what.stack = life->stack;
            span->what.sampled = life->sampled;
        }
        add_done(lives, life, *span);
    }
    life->runnable.count = 0;
}

/* Returns false if there is no model within `reach` classes. */
static bool take_after_model(const Life *life, LifeSpan *span, unsigned reach)
{
    unsigned own = length_class(span);
    for (unsigned step = 0; life->models && own < LENGTH_CLASSES && step <= 2 * reach; step++) {
        unsigned other = step % 2 ? own + (step + 1) / 2 : own - step / 2;
        if (other >= LENGTH_CLASSES || !life->models[other].cause)
            continue;
        Id thread = span->what.thread;
        span->what = life->models[other];
        span->what.thread = thread;
        span->what.estimated = true;
        return true;
    }
    return false;
}

static void settle_blocked(Lives *lives, Life *life)
{
    VEC_EACH (span, &life->blocked) {
        take_after_model(life, span, 1);
        add_done(lives, life, *span);
    }
    life->blocked.count = 0;
}

static void lend_to_preemptions(Life *life, Id stack)
{
    uint64_t ran = 0, until = life->since;
    for (size_t at = life->runnable.count; at-- && ran < NEAR_WAIT_NANOSECONDS;) {
        LifeSpan *span = &life->runnable.items[at];
        if (span->end != until)
            break;
        until = span->start;
        if (!span->what.cause)
            ran += span->end - span->start;
        else if (!span->what.stack)
            span->what.stack = stack;
    }
}

static void add_span(Lives *lives, Life *life, LifeSpan span)
{
    StackTotal *what = &span.what;
    bool is_runnable = !what->cause || what->cause == WAIT_PREEMPTED;
    unsigned rank = length_class(&span);
    bool is_short = !is_runnable && rank < LENGTH_CLASSES && what->ending != ENDED_NEVER;
    if (is_short && what->stack) {
        life->models = life->models ? life->models : NEW_ARRAY(StackTotal, LENGTH_CLASSES);
        StackTotal *model = &life->models[rank];
        if (what->ending || !model->ending || what->stack != model->stack ||
            what->object != model->object)
            *model = *what; /* unless it differs only in that its wake-up was missed */
    }
    bool needs_model = is_short && !what->stack && !take_after_model(life, &span, 0);
    if (!is_runnable) {
        lend_to_preemptions(life, what->stack);
        life->wait_stack = what->stack;
        life->ran = 0;
    } else if (!what->cause) {
        life->ran += span.end - span.start;
    } else if (!what->stack && life->ran < NEAR_WAIT_NANOSECONDS) {
        what->stack = life->wait_stack;
    }
    if (is_runnable && !what->stack && !life->is_new)
        vec_push(&life->runnable, span);
    else if (!life->thread || needs_model)
        vec_push(&life->blocked, span);
    else
        add_done(lives, life, span);
    if (life->runnable.count >= MOST_PENDING)
        settle_runnable(lives, life);
    if (life->blocked.count >= MOST_PENDING)
        settle_blocked(lives, life);
}

static void end_run(Lives *lives, Life *life, uint64_t time)
{
    if (time > life->since)
        add_span(lives, life, (LifeSpan){{.thread = life->thread}, life->since, time, 0});
    life->since = MAX(life->since, time);
}

static void end_wait(Lives *lives, Life *life, uint64_t time)
{
    LifeSpan span = {life->wait, life->since, time, life->woken};
    span.what.thread = life->thread;
    span.what.cause = span.what.cause ? span.what.cause : WAIT_OTHER;
    if (span.what.cause == WAIT_CHILD)
        span.what.object = 0; /* the futex only served to tell a thread from a process */
    span.what.ending = life->waker.ending;
    span.what.waker = life->waker.thread;
    span.what.waker_stack = life->waker.stack;
    if (time > life->since)
        add_span(lives, life, span);
    life->since = MAX(life->since, time);
    life->state = ON_CPU;
    life->is_new = false;
    life->wait = (StackTotal){0};
    life->waker = (Waker){0};
    life->woken = 0;
}

/* For a thread that is seen to run. If it was thought to wait, a record was lost. */
static Life *running_life(Lives *lives, Moment now)
{
    Life *life = life_of(lives, now);
    if (life->state == OFF_CPU && lives->may_miss_ends) {
        lives->missed_ends++;
        life->since = now.time;
    }
    if (life->state == OFF_CPU)
        end_wait(lives, life, now.time);
    if (life->state == UNSEEN)
        life->state = ON_CPU;
    return life->state == GONE ? NULL : life;
}

static void free_life(Life *life)
{
    vec_free(&life->runnable);
    vec_free(&life->blocked);
    free(life->models);
    life->models = NULL;
}

static void end_life(Lives *lives, Life *life, uint64_t time)
{
    if (life->state == OFF_CPU && !lives->missed_ends) {
        if (!life->waker.ending && life->wait.cause != WAIT_PREEMPTED)
            life->waker.ending = ENDED_NEVER;
        end_wait(lives, life, time);
    } else if (life->state == ON_CPU) {
        end_run(lives, life, time);
    }
    settle_runnable(lives, life);
    settle_blocked(lives, life);
    free_life(life);
    life->state = GONE;
}

void lives_begin(Lives *lives, Moment now, Id creator)
{
    Life *life = life_of(lives, (Moment){.tid = now.tid});
    end_life(lives, life, now.time);
    *life = (Life){.state = OFF_CPU,
                   .pid = now.pid,
                   .thread = now.thread,
                   .since = now.time,
                   .is_new = true,
                   .wait.cause = WAIT_PREEMPTED,
                   .waker = {creator ? ENDED_BY_THREAD : ENDED_UNKNOWN, creator, 0},
                   .woken = now.time};
}

/* A thread that execs also takes the place of its process's first, which has then gone. */
void lives_exec(Lives *lives, Moment now)
{
    Life *life = life_of(lives, (Moment){.tid = now.tid});
    if (life->state == UNSEEN || life->state == GONE)
        *life = (Life){.state = ON_CPU, .since = now.time};
    life_of(lives, now);
}

void lives_exit(Lives *lives, Moment now, uint32_t mourner)
{
    Life *life = find_life(lives, now.tid) ? running_life(lives, now) : NULL;
    if (!life)
        return;
    end_life(lives, life, now.time);
    map_put(&lives->last_exits, map_pair(mourner, now.pid != now.tid),
            map_get(&lives->by_tid, now.tid));
    if (now.pid == now.tid)
        map_put(&lives->last_exits, 0, map_get(&lives->by_tid, now.tid));
}

void lives_sample(Lives *lives, Moment now, Id stack, Id sampled)
{
    Life *life = running_life(lives, now);
    if (!life)
        return;
    life->stack = stack;
    life->sampled = sampled;
    end_run(lives, life, now.time);
    settle_runnable(lives, life);
}

void lives_explain_next(Lives *lives, Moment now, StackTotal what)
{
    Life *life = running_life(lives, now);
    if (life)
        life->wait = what;
}

void lives_explain_present(Lives *lives, Moment now, uint64_t since, StackTotal what)
{
    Life *life = life_of(lives, now);
    if (life->state == UNSEEN)
        life->state = OFF_CPU;
    if (life->state == OFF_CPU && life->since <= since && !life->wait.cause)
        life->wait = what;
}

void lives_leave(Lives *lives, Moment now, bool is_preempted)
{
    Life *life = running_life(lives, now);
    if (!life)
        return;
    end_run(lives, life, now.time);
    life->state = OFF_CPU;
    if (is_preempted)
        life->wait = (StackTotal){.stack = life->wait.stack, .cause = WAIT_PREEMPTED};
    life->was_woken_early = life->woken;
    if (is_preempted || life->woken + EARLY_WAKE_NANOSECONDS < now.time) {
        life->waker = (Waker){0};
        life->woken = 0;
    }
}

/* The kernel takes a thread's counters away before its end wakes anyone. The end of a process also
 * closes its pipes, and signals its parent out of any wait. */
static void infer_waker(const Lives *lives, Life *life, uint64_t time)
{
    WaitCause cause = life->wait.cause;
    uint32_t number = map_get(
        &lives->last_exits,
        cause == WAIT_PIPE ? 0 : map_pair(life->pid, cause == WAIT_CHILD && life->wait.object));
    const Life *gone = number ? &lives->threads.items[number - 1] : NULL;
    bool may_be_child = cause == WAIT_PIPE || cause == WAIT_POLL || cause == WAIT_OTHER;
    if (gone && gone->state == GONE && gone->thread && gone->since > life->since &&
        (cause == WAIT_CHILD || (may_be_child && gone->pid != life->pid &&
                                 time - gone->since < LONGEST_EXIT_NANOSECONDS))) {
        life->waker = (Waker){ENDED_BY_THREAD, gone->thread, 0};
        life->woken = gone->since;
        life->wait.cause = cause == WAIT_OTHER ? WAIT_CHILD : cause;
    } else if (cause == WAIT_SLEEP || cause == WAIT_DISK || cause == WAIT_PAGE_FAULT) {
        life->waker.ending = ENDED_BY_INTERRUPT;
    } else if (cause && cause != WAIT_PREEMPTED && !life->was_woken_early && lives->wakers_since &&
               lives->wakers_since <= life->since) {
        life->waker.ending = ENDED_FROM_OUTSIDE;
    }
}

void lives_enter(Lives *lives, Moment now)
{
    Life *life = life_of(lives, now);
    if (life->state == OFF_CPU && !life->waker.ending)
        infer_waker(lives, life, now.time);
    if (life->state != GONE)
        end_wait(lives, life, now.time);
}

bool lives_await_waker(const Lives *lives, uint32_t tid)
{
    const Life *life = find_life(lives, tid);
    if (!life || life->state != OFF_CPU)
        return life && life->state != GONE;
    return life->wait.cause != WAIT_PREEMPTED && life->woken <= life->since;
}

void lives_wake(Lives *lives, uint32_t tid, uint64_t time, Waker waker)
{
    if (!lives_await_waker(lives, tid))
        return;
    Life *life = find_life(lives, tid);
    /* The kernel reports a wake-up to both threads, the second time without the user's stack. */
    if (life->woken && time < life->woken + EARLY_WAKE_NANOSECONDS &&
        waker.thread == life->waker.thread)
        return;
    life->waker = waker;
    life->woken = time;
}

Id lives_thread(const Lives *lives, uint32_t tid)
{
    const Life *life = find_life(lives, tid);
    return life ? life->thread : 0;
}

void lives_peek(const Lives *lives, uint64_t time, LifeSpans *spans)
{
    Lives scratch = {.done = *spans};
    VEC_EACH (life, &lives->threads) {
        Life copy = *life;
        copy.runnable = copy.blocked = (LifeSpans){0};
        VEC_EACH (span, &life->runnable)
            vec_push(&copy.runnable, *span);
        VEC_EACH (span, &life->blocked)
            vec_push(&copy.blocked, *span);
        if (life->models)
            copy.models = memcpy(NEW_ARRAY(StackTotal, LENGTH_CLASSES), life->models,
                                 LENGTH_CLASSES * sizeof *life->models);
        end_life(&scratch, &copy, time);
    }
    *spans = scratch.done;
}

void lives_finish(Lives *lives, uint64_t time)
{
    VEC_EACH (life, &lives->threads)
        end_life(lives, life, time);
}

static void find_stacks(StackTotal *what, IdPointers *held)
{
    vec_push(held, &what->stack);
    vec_push(held, &what->waker_stack);
}

void lives_find_stacks(Lives *lives, IdPointers *held)
{
    VEC_EACH (life, &lives->threads) {
        if (life->state == GONE)
            continue;
        find_stacks(&life->wait, held);
        vec_push(held, &life->waker.stack);
        vec_push(held, &life->stack);
        vec_push(held, &life->wait_stack);
        VEC_EACH (span, &life->runnable)
            vec_push(held, &span->what.stack);
        VEC_EACH (span, &life->blocked)
            find_stacks(&span->what, held);
        for (size_t at = 0; life->models && at < LENGTH_CLASSES; at++)
            find_stacks(&life->models[at], held);
    }
}

void lives_free(Lives *lives)
{
    VEC_EACH (life, &lives->threads)
        free_life(life);
    vec_free(&lives->threads);
    vec_free(&lives->done);
    map_free(&lives->by_tid);
    map_free(&lives->last_exits);
}
