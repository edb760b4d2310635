#include "rounds.h"
#include <stdio.h>

NOINLINE static void planted(void)
{
    for (int turn = 0; turn < 20000; turn++) {
        char key[32];
        snprintf(key, sizeof key, "%d:%d", turn, turn % 7); /* mistake */
        ESCAPE(key);
    }
}

NOINLINE static void repaired(void)
{
    for (int turn = 0; turn < 500000; turn++) {
        int key[] = {turn, turn % 7};
        ESCAPE(key);
    }
}

ROUNDS(planted, repaired)
