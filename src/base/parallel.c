#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    ParallelTask *task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_worker;
} Loop;

unsigned parallel_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

static void *run_tasks(void *shared)
{
    Loop *loop = shared;
    unsigned worker = atomic_fetch_add(&loop->next_worker, 1);
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
        loop->task(loop->context, index, worker);
    return NULL;
}

void parallel_for(size_t count, unsigned jobs, ParallelTask *task, void *context)
{
    Loop loop = {.task = task, .context = context, .count = count};
    size_t wanted = MIN(count, jobs);
    AUTO_FREE pthread_t *threads = NEW_ARRAY(pthread_t, wanted);
    size_t started = 0;
    /* A thread that cannot start only makes the loop slower. */
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, run_tasks, &loop) == 0)
        started++;
    run_tasks(&loop);
    while (started)
        pthread_join(threads[--started], NULL);
}
