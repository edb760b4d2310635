#include "rounds.h"
#include <fcntl.h>
#include <unistd.h>

static char block[4096];

static void digest(long count)
{
    for (long at = 0; at < count; at++)
        for (int bit = 0; bit < 8; bit++)
            sink = sink * 31 + (block[at] >> bit & 1);
}

NOINLINE static void planted(void)
{
    int file = open("/dev/zero", O_RDONLY);
    for (int turn = 0; turn < 20000; turn++)
        digest(read(file, block, 1)); /* mistake */
    close(file);
}

NOINLINE static void repaired(void)
{
    int file = open("/dev/zero", O_RDONLY);
    for (int turn = 0; turn < 50; turn++)
        digest(read(file, block, sizeof block));
    close(file);
}

ROUNDS(planted, repaired)
