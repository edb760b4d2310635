/* The return address of main's call to finish is the first byte of an inlined `later`. */
#include <stdlib.h>

volatile unsigned long sink;

__attribute__((noipa)) static void finish(int really)
{
    for (long round = 0; round < 20000000; round++)
        sink += (unsigned long)round;
    if (really)
        exit(0);
}

static inline __attribute__((always_inline)) void later(void)
{
    sink = 1;
}

int main(int count, char **words)
{
    (void)words;
    finish(count); /* the call */
    later();
    return 0;
}
