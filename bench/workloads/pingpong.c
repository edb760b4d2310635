/* Two threads pass a byte back and forth, and work between the passes. Takes the number of round
 * trips, each of which is two switches, and the work. Prints its elapsed and CPU seconds and its
 * switches. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2];
static long trips, work;
static volatile long sink;

static __attribute__((noinline)) void pass(int from, int to)
{
    char byte;
    if (read(from, &byte, 1) != 1)
        exit(1);
    for (long at = 0; at < work; at++)
        sink = sink + at;
    if (write(to, &byte, 1) != 1)
        exit(1);
}

static void *answer(void *unused)
{
    for (long trip = 0; trip < trips; trip++)
        pass(there[0], back[1]);
    return unused;
}

int main(int count, char **words)
{
    struct timespec start, end;
    pthread_t other;
    if (count != 3 || pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
        return 1;
    trips = atol(words[1]);
    work = atol(words[2]);
    clock_gettime(CLOCK_MONOTONIC, &start);
    pthread_create(&other, NULL, answer, NULL);
    for (long trip = 0; trip < trips; trip++)
        pass(back[0], there[1]);
    pthread_join(other, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %f %ld\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9,
           (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
               (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
           usage.ru_nvcsw + usage.ru_nivcsw);
}
