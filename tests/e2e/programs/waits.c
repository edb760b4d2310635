/* Sleeps in one function and waits for a mutex in another, and prints how long each took. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t taken;

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((noinline)) static long long nap(void)
{
    long long start = now();
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    return now() - start;
}

__attribute__((noinline)) static long long contend(void)
{
    long long start = now();
    pthread_mutex_lock(&mutex);
    return now() - start;
}

static void *hold(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&taken);
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void)
{
    long long napped = nap();
    pthread_t holder;
    pthread_barrier_init(&taken, NULL, 2);
    pthread_create(&holder, NULL, hold, NULL);
    pthread_barrier_wait(&taken);
    printf("%lld %lld\n", napped, contend());
    return pthread_join(holder, NULL);
}
