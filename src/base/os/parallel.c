#include "base/os/parallel.h"

#include "base/os/thread_pool.h"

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

static void run_tasks(void *shared)
{
    Loop *loop = shared;
    unsigned worker = atomic_fetch_add(&loop->next_worker, 1);
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
        loop->task(loop->context, index, worker);
}

void parallel_for(size_t count, unsigned jobs, ParallelTask *task, void *context)
{
    Loop loop = {.task = task, .context = context, .count = count};
    ThreadPool pool = {.limit = jobs};
    for (size_t helper = 1; helper < MIN(count, jobs); helper++)
        thread_pool_add(&pool, (PoolJob){.run = run_tasks, .context = &loop});
    run_tasks(&loop);
    thread_pool_close(&pool);
}
