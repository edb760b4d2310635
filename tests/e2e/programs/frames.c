/* Frames of many shapes, in a few thousand instructions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noipa))

static volatile long sink;

KEPT static long leaf(long value)
{
    return value * 3;
}

KEPT static long saving(long one, long two, long three)
{
    long first = leaf(one);
    return first * leaf(two) + three + one;
}

KEPT static long growing(int size)
{
    volatile char room[size];
    room[0] = (char)saving(size, 2, 3);
    return room[0];
}

KEPT static long aligned(int size)
{
    _Alignas(64) volatile char wide[64];
    wide[0] = (char)growing(size);
    return wide[0];
}

KEPT static long recursing(int depth)
{
    if (!depth)
        return aligned(24);
    sink = recursing(depth - 1);
    return sink;
}

KEPT static int compare(const void *left, const void *right)
{
    return (int)(leaf(*(const int *)left) - *(const int *)right * 3L);
}

KEPT _Noreturn static void finish(const char *text)
{
    sink = (long)strlen(text);
    exit(0);
}

int main(void)
{
    int numbers[] = {3, 1, 4, 2};
    qsort(numbers, 4, sizeof *numbers, compare);
    char text[32];
    snprintf(text, sizeof text, "%ld %s", recursing(3), "frames");
    finish(text);
}
