#include "rounds.h"
#include <stdlib.h>

NOINLINE static void planted(void)
{
    for (int turn = 0; turn < 50000; turn++) {
        char *scratch = malloc(2000 + turn % 64); /* mistake */
        scratch[0] = (char)turn;
        ESCAPE(scratch);
        free(scratch); /* mistake */
    }
}

NOINLINE static void repaired(void)
{
    char *scratch = malloc(2064);
    for (int turn = 0; turn < 500000; turn++) {
        scratch[0] = (char)turn;
        ESCAPE(scratch);
    }
    free(scratch);
}

ROUNDS(planted, repaired)
