/* The same work on each of several threads: steady THREADS ROUNDS. It prints the monotonic clock
 * when it starts, and then the seconds that the work took. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    COUNT = 50000,
    MOST_THREADS = 256,
};

static long rounds;

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void *work(void *unused)
{
    int *numbers = malloc(COUNT * sizeof *numbers);
    for (unsigned seed = 1, round = 0; round < rounds; round++) {
        for (int at = 0; at < COUNT; at++)
            numbers[at] = rand_r(&seed);
        qsort(numbers, COUNT, sizeof *numbers, compare);
    }
    free(numbers);
    return unused;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **words)
{
    double start = now();
    if (count != 3)
        return 2;
    long wanted = strtol(words[1], NULL, 10);
    rounds = strtol(words[2], NULL, 10);
    pthread_t threads[MOST_THREADS];
    long started = 0;
    while (started < wanted && started < MOST_THREADS)
        pthread_create(&threads[started++], NULL, work, NULL);
    while (started)
        pthread_join(threads[--started], NULL);
    printf("%f %f\n", start, now() - start);
    fflush(stdout);
    getchar(); /* so that its recorder can be measured before that ends too */
    return 0;
}
