/* Two busy functions with long loops, so that each is sampled at many addresses. */
#define STEP x = x * 31 + (x >> 7);
#define STEPS STEP STEP STEP STEP STEP STEP STEP STEP

static volatile unsigned long sink;

__attribute__((noinline)) static unsigned long heavy(unsigned long x)
{
    for (int round = 0; round < 9000000; round++) {
        STEPS STEPS
    }
    return x;
}

__attribute__((noinline)) static unsigned long light(unsigned long x)
{
    for (int round = 0; round < 3000000; round++) {
        STEPS
    }
    return x;
}

int main(void)
{
    sink = heavy(sink + 1);
    sink = light(sink + 1);
    return 0;
}
