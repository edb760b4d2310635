/* Threads that wait in the way that the argument names. With none, three queue for each of two
 * locks, and it prints how long they waited for each, in seconds. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

pthread_mutex_t cache_mu = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t *on_heap;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static _Atomic long for_cache, for_heap;
static volatile int sink;

static long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

KEPT static void *compute(void *unused)
{
    for (long end = now(CLOCK_THREAD_CPUTIME_ID) + 120000000; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int at = 0; at < 100000; at++)
            sink = at;
    return unused;
}

KEPT static void *look_up(void *unused)
{
    long start = now(CLOCK_MONOTONIC);
    pthread_mutex_lock(&cache_mu); /* waits for the cache */
    for_cache += now(CLOCK_MONOTONIC) - start;
    sink = pthread_mutex_unlock(&cache_mu);
    return unused;
}

KEPT static void *count(void *unused)
{
    long start = now(CLOCK_MONOTONIC);
    pthread_mutex_lock(on_heap); /* waits for the heap */
    for_heap += now(CLOCK_MONOTONIC) - start;
    sink = pthread_mutex_unlock(on_heap);
    return unused;
}

static void *idle(void *unused)
{
    pthread_mutex_lock(&cache_mu);
    sink = pthread_cond_wait(&work, &cache_mu);
    return unused;
}

static void *tick(void *unused)
{
    while (usleep(20000) == 0)
        sink = 0;
    return unused;
}

KEPT static void *deadlock(void *unused)
{
    pthread_mutex_lock(&cache_mu);
    sink = pthread_mutex_lock(&cache_mu); /* never returns */
    return unused;
}

KEPT static void *take_turns(void *unused)
{
    for (int turn = 0; turn < 150; turn++) {
        pthread_mutex_lock(&cache_mu);
        for (long end = now(CLOCK_MONOTONIC) + 200000; now(CLOCK_MONOTONIC) < end;)
            sched_yield();
        pthread_mutex_unlock(&cache_mu);
        usleep(1);
    }
    return unused;
}

static pthread_t threads[3];

static void start(void *(*run)(void *))
{
    for (int at = 0; at < 3; at++)
        pthread_create(&threads[at], NULL, run, NULL);
}

static void join(void)
{
    for (int at = 0; at < 3; at++)
        pthread_join(threads[at], NULL);
}

KEPT static void flush(void)
{
    pthread_mutex_lock(&cache_mu);
    start(look_up);
    usleep(500000);                         /* sleeps */
    sink = pthread_mutex_unlock(&cache_mu); /* releases */
}

KEPT static void rebuild(void)
{
    pthread_mutex_lock(on_heap);
    start(count);
    compute(NULL);
    sink = pthread_mutex_unlock(on_heap);
}

int main(int words, char **word)
{
    const char *way = words > 1 ? word[1] : "";
    on_heap = calloc(1, sizeof *on_heap);
    if (strcmp(way, "healthy") == 0) {
        start(idle);
        start(tick);
        for (int turn = 0; turn < 60; turn++)
            poll(NULL, 0, 10);
    } else if (strcmp(way, "stuck") == 0) {
        pthread_create(threads, NULL, deadlock, NULL);
        poll(NULL, 0, 800);
    } else if (strcmp(way, "compute") == 0) {
        compute(NULL);
    } else if (strcmp(way, "crowd") == 0) {
        start(compute);
        join();
    } else if (strcmp(way, "convoy") == 0) {
        start(take_turns);
        join();
    } else {
        flush();
        join();
        rebuild();
        join();
        printf("%f %f\n", (double)for_cache / 1e9, (double)for_heap / 1e9);
    }
}
