/* A second unit for layers.c, with a static function of the same name as one there. */
extern volatile unsigned long sink;

static inline __attribute__((always_inline)) void count_up(void)
{
    sink += 3;
}

__attribute__((noinline)) static void outer(long rounds)
{
    while (rounds--)
        count_up();
}

void other_unit(void);
void other_unit(void)
{
    outer((long)(sink & 1));
    count_up();
}
