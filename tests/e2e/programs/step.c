/* step NAME MILLISECONDS: computes for that much CPU time, and prints when it began and ended. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((noinline)) void burn(long long nanoseconds)
{
    while (now(CLOCK_THREAD_CPUTIME_ID) < nanoseconds)
        for (volatile int round = 0; round < 100000; round++)
            continue;
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    long long start = now(CLOCK_MONOTONIC);
    burn(atoll(words[2]) * 1000000);
    printf("%s %lld %lld\n", words[1], start, now(CLOCK_MONOTONIC));
    return 0;
}
