/* Two threads count for a while. MODE is one of:
 *   near     neighbouring fields on the heap       padded   the same, a cache line apart
 *   global   neighbouring elements of a global     atomic   one counter for both
 *   relay    neighbouring fields, but one short-lived thread after the other
 * It prints the addresses that the threads write. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct Near {
    _Alignas(64) volatile long produced;
    volatile long consumed;
};

struct Padded {
    _Alignas(64) volatile long produced;
    _Alignas(64) volatile long consumed;
};

struct Slot {
    atomic_long hits;
};

_Alignas(64) struct Slot slots[2];
static long nanoseconds = 250000000;

static int goes_on(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000 + used.tv_nsec < nanoseconds;
}

#define WORKER(name, Type, step)                                                                   \
    static void *name(void *argument)                                                              \
    {                                                                                              \
        __typeof__(Type) *shared = argument;                                                       \
        while (goes_on())                                                                          \
            for (int at = 0; at < 100000; at++)                                                    \
                (step);                                                                            \
        return NULL;                                                                               \
    }

WORKER(produce, struct Near, shared->produced++)
WORKER(consume, struct Near, shared->consumed++)
WORKER(produce_apart, struct Padded, shared->produced++)
WORKER(consume_apart, struct Padded, shared->consumed++)
WORKER(hit, struct Slot, atomic_fetch_add(&shared->hits, 1))

static void run(void *(*first)(void *), void *one, void *(*second)(void *), void *two)
{
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, first, one);
    pthread_create(&threads[1], NULL, second, two);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "near";
    void *block = memset(aligned_alloc(64, 128), 0, 128);
    struct Near *near = block;
    if (!strcmp(mode, "near")) {
        printf("%p %p\n", (void *)&near->produced, (void *)&near->consumed);
        run(produce, near, consume, near);
    } else if (!strcmp(mode, "padded")) {
        run(produce_apart, block, consume_apart, block);
    } else if (!strcmp(mode, "relay")) {
        nanoseconds /= 10;
        for (int turn = 0; turn < 12; turn++) {
            pthread_t thread;
            pthread_create(&thread, NULL, turn % 2 ? produce : consume, near);
            pthread_join(thread, NULL);
        }
    } else {
        struct Slot *second = &slots[!strcmp(mode, "global")];
        printf("%p %p\n", (void *)&slots[0], (void *)second);
        run(hit, &slots[0], hit, second);
    }
    free(block);
    return 0;
}
