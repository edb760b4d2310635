/* Times, as nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
    NANOSECONDS_A_SECOND = 1000000000
};

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NANOSECONDS_A_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return nanoseconds_of(time);
}
