#include "rounds.h"

struct Odd {
};

NOINLINE static int halve(int number)
{
    if (number % 2)
        throw Odd(); // mistake
    return number / 2;
}

NOINLINE static void planted()
{
    for (int turn = 0; turn < 2000; turn++) {
        try {
            sink += halve(turn);
        } catch (const Odd &) {
            sink += 1;
        }
    }
}

NOINLINE static void repaired()
{
    for (int turn = 0; turn < 500000; turn++)
        sink += turn % 2 ? 1 : halve(turn);
}

ROUNDS(planted, repaired) // NOLINT(bugprone-exception-escape): all are caught
