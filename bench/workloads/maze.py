"""Prints a C program of 3,000 functions in 20 layers, whose profile is a wide, deep tree."""

import random

LAYERS, WIDTH = 20, 150

PROLOGUE = """#include <stdlib.h>
#include <time.h>
static volatile unsigned long sink;
static unsigned long state = 1;
static inline unsigned long mix(unsigned long x) { x ^= x << 13; x ^= x >> 7; return x ^ x << 17; }
static inline unsigned roll(void) { return (state = mix(state)) >> 20 & 255; }
static inline void spin(int n) { while (n--) sink += roll(); }"""

MAIN = """int main(int argc, char **argv) {
  for (time_t end = time(0) + atoi(argv[1]); time(0) < end;) { f0_0(); f0_1(); f0_2(); }
}"""


def function(layer: int, index: int) -> str:
    body = f"spin({random.randint(1, 30)});"
    if layer + 1 < LAYERS:
        usual, rare, rarest = (f"f{layer + 1}_{random.randrange(WIDTH)}()" for _ in range(3))
        body += " unsigned r = roll();"
        body += f" if (r < 225) {usual}; else if (r < 245) {rare}; else if (r < 252) {rarest};"
    return f"__attribute__((noipa)) void f{layer}_{index}(void) {{ {body} sink++; }}"


def main() -> None:
    random.seed(1)
    print(PROLOGUE)
    for layer in reversed(range(LAYERS)):
        for index in range(WIDTH):
            print(function(layer, index))
    print(MAIN)


main()
