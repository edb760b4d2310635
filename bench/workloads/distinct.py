"""Prints folded stacks that share little: about 4.2 million nodes of 3,000 functions."""

import random

STACKS, DEPTH, WIDTH = 228_000, 20, 150


def main() -> None:
    random.seed(1)
    layers = [[f"f{layer}_{index}" for index in range(WIDTH)] for layer in range(DEPTH)]
    for _ in range(STACKS):
        print("main;" + ";".join(map(random.choice, layers)), random.randint(1, 9))


main()
