/* main -> outer -> spin, with inlined code in each. Built alone, or with layers_other.c. */
#include <stdlib.h>

#define INLINE static inline __attribute__((always_inline))
#define APART __attribute__((noinline))

volatile unsigned long sink;
void other_unit(void) __attribute__((weak));

INLINE unsigned long scramble(unsigned long value)
{
    return value * 6364136223846793005UL + sink;
}

INLINE unsigned long step(unsigned long value)
{
    return scramble(value) ^ (value >> 7);
}

APART void spin(long rounds)
{
    for (long round = 0; round < rounds; round++)
        sink = step((unsigned long)round);
}

APART static void outer(long rounds)
{
    spin(rounds);
    sink = step(sink);
}

/* Nothing calls it, so --gc-sections leaves its debug info at address 0. */
void dropped(void);
void dropped(void)
{
#define EIGHT_TIMES(code) code code code code code code code code
    EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(sink = sink * 3 + 1;)))
}

int main(int count, char **words)
{
    outer(count > 1 ? atol(words[1]) : 20000000);
    if (other_unit)
        other_unit();
    return 0;
}
