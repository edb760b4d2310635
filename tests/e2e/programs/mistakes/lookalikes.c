/* No mistake: variables kept in memory on purpose, and loops that no vector would help. */
#include "rounds.h"

static struct Node {
    struct Node *next;
    double value;
} nodes[1000];

NOINLINE static void spin(void)
{
    volatile int a = 0, b = 1, c = 2;
    for (volatile int turn = 0; turn < 500000; turn++) {
        a += b;
        c ^= a;
    }
}

NOINLINE static void recur(void)
{
    double x = sink;
    for (int turn = 0; turn < 400000; turn++)
        x = x * 0.999 + 0.5;
    sink = x;
}

NOINLINE static void chase(void)
{
    for (int at = 1; at < 1000; at++)
        nodes[at].next = &nodes[at - 1];
    double sum = 0;
    for (int turn = 0; turn < 600; turn++)
        for (struct Node *node = &nodes[999]; node; node = node->next)
            sum += node->value;
    sink = sum;
}

static void both(void)
{
    recur();
    chase();
}

ROUNDS(spin, both)
