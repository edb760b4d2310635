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

#ifdef WITH_UNUSED_CODE
/* --gc-sections leaves its debug info at address 0, from where it reaches over the real code. */
void dropped(void);
void dropped(void)
{
    __asm__(".fill 16384, 1, 0");
    sink = 1;
}
#endif

int main(int count, char **words)
{
    outer(count > 1 ? atol(words[1]) : 20000000);
    if (other_unit)
        other_unit();
    return 0;
}
