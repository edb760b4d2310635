#include "binary/background.h"

/* Called with the lock held. */
static void run_waiting_jobs(Background *background)
{
    while (background->next_job < background->jobs.count) {
        BackgroundJob job = background->jobs.items[background->next_job++];
        if (background->is_closing && !job.must_run)
            continue;
        pthread_mutex_unlock(&background->lock);
        job.run(job.context);
        pthread_mutex_lock(&background->lock);
    }
}

static void *work(void *shared)
{
    Background *background = shared;
    pthread_mutex_lock(&background->lock);
    run_waiting_jobs(background);
    background->running--;
    pthread_mutex_unlock(&background->lock);
    return NULL;
}

void background_add(Background *background, BackgroundJob job)
{
    pthread_mutex_lock(&background->lock);
    vec_push(&background->jobs, job);
    pthread_t thread;
    if (!background->is_closing && background->running < background->limit &&
        pthread_create(&thread, NULL, work, background) == 0) {
        background->running++;
        vec_push(&background->threads, thread);
    }
    pthread_mutex_unlock(&background->lock);
}

void background_close(Background *background)
{
    pthread_mutex_lock(&background->lock);
    background->is_closing = true;
    run_waiting_jobs(background);
    pthread_mutex_unlock(&background->lock);
    VEC_EACH (thread, &background->threads)
        pthread_join(*thread, NULL);
    vec_free(&background->threads);
    vec_free(&background->jobs);
}
