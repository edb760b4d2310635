/* A queue of jobs, and threads that start as it needs them. */
#pragma once

#include "base/vec.h"

#include <pthread.h>

typedef struct {
    void (*run)(void *context);
    void *context;
    bool must_run; /* even if the pool is closed first */
} PoolJob;

/* All zero, with `limit` set, is an idle pool. */
typedef struct {
    unsigned limit; /* threads; one that cannot start only makes the work slower */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VEC(PoolJob) jobs;
    size_t begun, finished;
    VEC(pthread_t) threads;
    bool is_closing;
} ThreadPool;

/* Jobs begin in the order of adding. Thread-safe, also from a job. Without threads, they are left
 * for the caller of either function below. */
void thread_pool_add(ThreadPool *pool, PoolJob job);

/* Returns when at most `left` jobs are unfinished. */
void thread_pool_wait(ThreadPool *pool, size_t left);

/* Helps to finish the jobs that have begun or must run, and frees the pool. */
void thread_pool_close(ThreadPool *pool);
