/* Work that nobody waits for yet. All zero, with `limit` set, is an idle queue. */
#pragma once

#include "base/vec.h"

#include <pthread.h>

typedef struct {
    void (*run)(void *context);
    void *context;
    bool must_run; /* even if the queue is closed first */
} BackgroundJob;

typedef struct {
    unsigned limit; /* threads at one time */
    pthread_mutex_t lock;
    VEC(BackgroundJob) jobs;
    size_t next_job;
    VEC(pthread_t) threads;
    unsigned running;
    bool is_closing;
} Background;

/* Thread-safe, also from a job. Without threads, jobs wait for background_close. */
void background_add(Background *background, BackgroundJob job);

/* Finishes the jobs that have begun or must run, and frees the queue. */
void background_close(Background *background);
