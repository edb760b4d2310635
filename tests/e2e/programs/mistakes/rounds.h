/* Each program repeats one round of work for a fixed CPU time. With an argument it is repaired. */
#include <time.h>

static volatile unsigned long sink;

#define NOINLINE __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define ROUNDS(planted, repaired)                                                                  \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        (void)argv;                                                                                \
        while (clock() < CLOCKS_PER_SEC / 6)                                                       \
            argc > 1 ? repaired() : planted();                                                     \
    }
