#include "rounds.h"

enum {
    LENGTH = 2048,
    LANES = 8
};
static float left[LENGTH], right[LENGTH];

NOINLINE static void planted(void)
{
    for (int turn = 0; turn < 1000; turn++) {
        ESCAPE(left);
        ESCAPE(right);
        float sum = 0;
        for (int at = 0; at < LENGTH; at++) /* mistake */
            sum += left[at] * right[at];    /* mistake */
        sink += (unsigned long)sum;
    }
}

NOINLINE static void repaired(void)
{
    for (int turn = 0; turn < 5000; turn++) {
        ESCAPE(left);
        ESCAPE(right);
        float sums[LANES] = {0};
        for (int at = 0; at < LENGTH; at += LANES)
            for (int lane = 0; lane < LANES; lane++)
                sums[lane] += left[at + lane] * right[at + lane];
        ESCAPE(sums);
    }
}

ROUNDS(planted, repaired)
