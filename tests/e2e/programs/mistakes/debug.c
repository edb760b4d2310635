/* The mistake is to build it with -O0. */
#include "rounds.h"

static unsigned numbers[4096];

NOINLINE static unsigned mix(const unsigned *items, int count)
{
    unsigned sum = 0;
    for (int at = 0; at < count; at++) /* mistake */
        sum = sum * 31 + items[at];    /* mistake */
    return sum;
}

NOINLINE static void work(void)
{
    for (int turn = 0; turn < 200; turn++) {
        numbers[turn]++;
        sink += mix(numbers, 4096);
    }
}

ROUNDS(work, work) /* NOLINT(bugprone-branch-clone): the mistake is in the flags */
