#include "base/os/thread_pool.h"

/* Called with the lock held, which it lets go of meanwhile. */
static void run_waiting_jobs(ThreadPool *pool)
{
    while (pool->begun < pool->jobs.count) {
        PoolJob job = pool->jobs.items[pool->begun++];
        if (!pool->is_closing || job.must_run) {
            pthread_mutex_unlock(&pool->lock);
            job.run(job.context);
            pthread_mutex_lock(&pool->lock);
        }
        if (++pool->finished == pool->jobs.count)
            pool->jobs.count = pool->begun = pool->finished = 0;
        pthread_cond_broadcast(&pool->changed);
    }
}

static void *work(void *shared)
{
    ThreadPool *pool = shared;
    pthread_mutex_lock(&pool->lock);
    for (run_waiting_jobs(pool); !pool->is_closing; run_waiting_jobs(pool))
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void thread_pool_add(ThreadPool *pool, PoolJob job)
{
    pthread_mutex_lock(&pool->lock);
    vec_push(&pool->jobs, job);
    size_t wanted = pool->is_closing ? 0 : MIN(pool->limit, pool->jobs.count - pool->finished);
    pthread_t thread;
    if (pool->threads.count < wanted && pthread_create(&thread, NULL, work, pool) == 0)
        vec_push(&pool->threads, thread);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_wait(ThreadPool *pool, size_t left)
{
    pthread_mutex_lock(&pool->lock);
    if (!pool->threads.count)
        run_waiting_jobs(pool);
    while (pool->jobs.count - pool->finished > left)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_close(ThreadPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->changed);
    run_waiting_jobs(pool);
    pthread_mutex_unlock(&pool->lock);
    VEC_EACH (thread, &pool->threads)
        pthread_join(*thread, NULL);
    vec_free(&pool->threads);
    vec_free(&pool->jobs);
}
