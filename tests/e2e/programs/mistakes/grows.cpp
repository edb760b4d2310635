#include "rounds.h"
#include <vector>

NOINLINE static void planted()
{
    for (int turn = 0; turn < 5000; turn++) {
        std::vector<long> squares;
        for (long at = 0; at < 40; at++)
            squares.push_back(at * at); // mistake
        ESCAPE(squares.data());
    }
}

NOINLINE static void repaired()
{
    for (int turn = 0; turn < 20000; turn++) {
        std::vector<long> squares;
        squares.reserve(40);
        for (long at = 0; at < 40; at++)
            squares.push_back(at * at);
        ESCAPE(squares.data());
    }
}

ROUNDS(planted, repaired)
