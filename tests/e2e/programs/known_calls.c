/* Calls of every kind, in a graph that test_verify.py lists. No two functions have the same code.
 */
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define INLINE static inline __attribute__((always_inline))

volatile unsigned sink;
char text[256] = "some text";

APART unsigned tiny(unsigned n)
{
    return n * 3 + sink;
}
APART unsigned looping(unsigned n)
{
    for (unsigned at = 0; at < 8; at++)
        n += sink;
    return n;
}

INLINE unsigned inlined_caller(unsigned n)
{
    return tiny(n) + 5;
}
APART unsigned middle(unsigned n)
{
    return inlined_caller(n) + looping(n) + 1;
}

APART unsigned tail_end(unsigned n)
{
    return n / (sink + 7);
}
APART unsigned tail_second(unsigned n)
{
    return tail_end(n + sink);
}
APART unsigned tail_first(unsigned n)
{
    return tail_second(n ^ sink);
}

APART unsigned join(unsigned n)
{
    return n % (sink + 11);
}
APART unsigned left(unsigned n)
{
    return join(n + 1);
}
APART unsigned right(unsigned n)
{
    return join(n * 5);
}
APART unsigned either(unsigned n)
{
    return n & 1 ? left(n) : right(n);
}

APART unsigned direct(unsigned n)
{
    unsigned result = n ? direct(n - 1) : tiny(n);
    return sink = result & 0;
}

APART unsigned pong(unsigned n);
APART unsigned ping(unsigned n)
{
    return sink = n ? pong(n - 1) & 0 : 0;
}
APART unsigned pong(unsigned n)
{
    return sink = ping(n + sink) & 0;
}

APART unsigned odd(unsigned n);
APART unsigned even(unsigned n)
{
    return n ? odd(n - 1 + sink) : 1;
}
APART unsigned odd(unsigned n)
{
    return n ? even(n - 1 - sink) : 0;
}

APART unsigned behind_pointer(unsigned n)
{
    return n / (sink + 13) + 1;
}
APART unsigned pointed_leaf(unsigned n)
{
    return n % (sink + 17);
}
APART unsigned pointed_tail(unsigned n)
{
    return behind_pointer(n + 2);
}
APART unsigned pointed_caller(unsigned n)
{
    return looping(n) + 9;
}
unsigned (*pointers[])(unsigned) = {pointed_leaf, pointed_tail, pointed_caller};
APART unsigned dispatch(unsigned n)
{
    return pointers[n % 3](n) + 1;
}
APART unsigned dispatch_last(unsigned n)
{
    return pointers[n % 3](n + 1);
}

APART unsigned library(unsigned n)
{
    memset(text, 'a', n % 200);
    return (unsigned)strlen(text) + 1;
}
APART size_t library_last(unsigned n)
{
    return strlen(text + n % 8);
}

APART unsigned round_of_calls(unsigned n)
{
    unsigned sum = middle(n) + tail_first(n) + either(n) + direct(n % 4) + ping(n % 3);
    sum += even(n % 8) + dispatch(n) + dispatch_last(n) + library(n);
    return sum + (unsigned)library_last(n);
}

int main(int argc, char **argv)
{
    unsigned sum = 0, rounds = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    for (unsigned n = 0; n < rounds; n++)
        sum += round_of_calls(n);
    return sum == 1;
}
