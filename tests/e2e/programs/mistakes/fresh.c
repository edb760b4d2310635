#include "rounds.h"
#include <sys/mman.h>

enum {
    SIZE = 1 << 20
};

static char *map(void)
{
    return mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

NOINLINE static void fill(volatile char *table)
{
    for (int at = 0; at < SIZE; at += 512)
        table[at] = 1; /* mistake */
}

NOINLINE static void planted(void)
{
    char *table = map();
    fill(table);
    munmap(table, SIZE);
}

NOINLINE static void repaired(void)
{
    static char *table;
    table = table ? table : map();
    for (int turn = 0; turn < 200; turn++)
        fill(table);
}

ROUNDS(planted, repaired)
