#include "rounds.h"
#include <string.h>

enum {
    LENGTH = 8192
};
static int queue[LENGTH];

NOINLINE static void planted(void)
{
    for (int turn = 0; turn < 5000; turn++) {
        sink += queue[0];
        memmove(queue, queue + 1, sizeof queue - sizeof *queue); /* mistake */
        queue[LENGTH - 1] = turn;
    }
}

NOINLINE static void repaired(void)
{
    for (int turn = 0; turn < 500000; turn++) {
        sink += queue[turn % LENGTH];
        queue[turn % LENGTH] = turn;
    }
}

ROUNDS(planted, repaired)
