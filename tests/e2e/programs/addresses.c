/* Two threads update scattered words of a few cache lines in several ways, each thread its own
 * words. Each prints "TID ADDRESS" for the words that it uses. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    WORDS = 12
};

_Alignas(64) volatile long table[64];
_Alignas(64) volatile long fixed[8];
static volatile long *heap;

static void *work(void *argument)
{
    long side = (long)argument, sum = 0;
    volatile long *words[WORDS], *own = heap + 3 * side;
    int indexes[WORDS];
    for (int at = 0; at < WORDS; at++) {
        indexes[at] = at * 20 % 64 + (int)side;
        words[at] = heap + 8 + (at * 12 % 56 + side);
        printf("%d %p\n%d %p\n", gettid(), (void *)&table[indexes[at]], gettid(),
               (void *)words[at]);
    }
    printf("%d %p\n%d %p\n", gettid(), (void *)&own[1], gettid(), (void *)&fixed[side ? 5 : 2]);
    struct timespec used = {0};
    while (!used.tv_sec && used.tv_nsec < 400000000) {
        for (int round = 0; round < 10000; round++) {
            for (int at = 0; at < WORDS; at++) {
                table[indexes[at]] += sum;
                sum += *words[at];
                __atomic_fetch_add(words[at], 1, __ATOMIC_RELAXED);
            }
            __atomic_fetch_add(&own[1], 1, __ATOMIC_RELAXED);
            if (side)
                __atomic_fetch_add(&fixed[5], 1, __ATOMIC_RELAXED);
            else
                __atomic_fetch_add(&fixed[2], 2, __ATOMIC_RELAXED);
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return NULL;
}

int main(void)
{
    heap = aligned_alloc(64, 64 * sizeof *heap);
    for (int at = 0; at < 64; at++)
        heap[at] = 0;
    pthread_t other;
    pthread_create(&other, NULL, work, (void *)1);
    work(NULL);
    return pthread_join(other, NULL);
}
