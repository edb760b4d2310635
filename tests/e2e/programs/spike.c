/* spike NAP-MICROSECONDS: serves requests for a second, and once spends 10 ms on something else. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline __attribute__((always_inline)) void spin(long rounds)
{
    for (volatile long round = 0; round < rounds; round++)
        continue;
}

__attribute__((noinline)) void parse(void)
{
    spin(60000);
}

__attribute__((noinline)) void respond(void)
{
    spin(90000);
}

__attribute__((noinline)) void expire_sessions(void)
{
    double end = now(CLOCK_THREAD_CPUTIME_ID) + 0.010;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
        spin(200000);
}

int main(int count, char **words)
{
    useconds_t nap = count > 1 ? (useconds_t)atoi(words[1]) : 0;
    for (int half = 0; half < 2; half++) {
        for (double end = now(CLOCK_MONOTONIC) + 0.5; now(CLOCK_MONOTONIC) < end;) {
            parse();
            respond();
            if (nap)
                usleep(nap);
        }
        if (!half)
            expire_sessions();
    }
    return 0;
}
