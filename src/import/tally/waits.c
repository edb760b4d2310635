#include "import/tally/waits.h"

#include "input/records/tracepoints.h"

typedef enum {
    RUNNING,
    SAMPLED_LEAVING,
    SWITCHED_OUT,
    EXITED,
} ThreadState;

struct WaitingThread {
    ThreadState state;
    Wait wait;
};

bool event_marks_switch(const PerfEvent *event)
{
    return (event->type == EVENT_TYPE_SOFTWARE && event->config == SOFTWARE_CONTEXT_SWITCHES) ||
           strncmp(event->name, "sched:sched_switch", strlen("sched:sched_switch")) == 0;
}

static struct WaitingThread *thread_of(Waits *waits, uint32_t tid)
{
    uint32_t number = map_get_or_put(&waits->by_tid, tid, (uint32_t)waits->threads.count + 1);
    if (number > waits->threads.count)
        vec_resize(&waits->threads, number);
    return &waits->threads.items[number - 1];
}

static bool is_waiting(const struct WaitingThread *thread)
{
    return thread->state == SAMPLED_LEAVING || thread->state == SWITCHED_OUT;
}

static void begin_wait(Waits *waits, uint32_t tid, ThreadState state, Wait wait)
{
    struct WaitingThread *thread = thread_of(waits, tid);
    bool is_real_thread = tid != 0 && tid != PERF_NO_TASK;
    if (!is_real_thread || thread->state == EXITED)
        return;
    waits->unended += is_waiting(thread);
    *thread = (struct WaitingThread){state, wait};
}

static bool end_wait(struct WaitingThread *thread, uint64_t time, Wait *ended)
{
    if (!is_waiting(thread))
        return false;
    thread->state = RUNNING;
    *ended = thread->wait;
    ended->end = time;
    return time > ended->start;
}

bool waits_take_sample(Waits *waits, const PerfRecord *record, Id thread, Id stack, Wait *ended)
{
    begin_wait(waits, record->tid, SAMPLED_LEAVING, (Wait){thread, stack, record->time, 0});
    uint64_t next;
    return !waits->saw_switch_records && tracepoints_argument(&record->sample, "next_pid", &next) &&
           end_wait(thread_of(waits, (uint32_t)next), record->time, ended);
}

bool waits_take_switch(Waits *waits, const PerfRecord *record, Id thread, Wait *ended)
{
    waits->saw_switch_records = true;
    struct WaitingThread *state = thread_of(waits, record->tid);
    if (!record->context_switch.is_out)
        return end_wait(state, record->time, ended);
    if (state->state == SAMPLED_LEAVING)
        state->state = SWITCHED_OUT;
    else
        begin_wait(waits, record->tid, SWITCHED_OUT, (Wait){thread, 0, record->time, 0});
    return false;
}

void waits_take_task(Waits *waits, const PerfRecord *record)
{
    struct WaitingThread *thread = thread_of(waits, record->tid);
    waits->unended += is_waiting(thread);
    thread->state = record->kind == PERF_EXIT ? EXITED : RUNNING;
}

bool waits_end_next(Waits *waits, size_t *cursor, uint64_t time, Wait *ended)
{
    /* Without switch records, a thread may have been running again unseen. */
    while (waits->saw_switch_records && *cursor < waits->threads.count)
        if (end_wait(&waits->threads.items[(*cursor)++], time, ended))
            return true;
    return false;
}

void waits_find_stacks(Waits *waits, IdPointers *held)
{
    VEC_EACH (thread, &waits->threads)
        if (is_waiting(thread))
            vec_push(held, &thread->wait.stack);
}

void waits_free(Waits *waits)
{
    map_free(&waits->by_tid);
    vec_free(&waits->threads);
}
