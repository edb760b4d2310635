"""A profile whose every number is known, for the browser's screen tests.

It has 1,000 samples of 1 ms. Thread `app` runs evenly for a second. Thread `worker` runs only
in a spike from 0.6 s to 0.7 s.
"""

import random

from harness import stackview

LIBC, KERNEL = "/usr/lib/libc.so.6", "[kernel.kallsyms]"
MODULES = {"malloc": LIBC, "_int_malloc": LIBC, "qsort": LIBC, "msort": LIBC, "page_fault": KERNEL}
STEADY = {
    "main serve parse": 300,
    "main serve parse malloc _int_malloc": 120,
    "main serve parse malloc _int_malloc page_fault": 30,
    "main serve render malloc _int_malloc": 50,
    "main serve render qsort msort compare": 100,
    "main serve render app::Table<int>::find(int)": 45,
    "main serve render app::Table<long>::find(long)": 15,
    "main walk walk walk": 135,
    "main tidy": 3,
    "main flush": 2,
}
SPIKE = {"work compact": 200}


def sample_text(thread, time, stack):
    frames = ""
    for name in reversed(stack.split()):
        module = MODULES.get(name, "/home/dev/app")
        address = sum(name.encode()) * 64 + (0xFFFFFFFF81000000 if module == KERNEL else 0x1000)
        frames += f"\t{address:x} {name}+0x4 ({module})\n"
    return f"{thread} [000] {100 + time:.6f}: 1000000 cpu-clock:\n{frames}\n"


def make_database(path, changes=None):
    """`changes` replaces some of the steady counts."""
    samples = []
    for thread, counts, start, length in (
        ("app 10/10", {**STEADY, **(changes or {})}, 0, 1),
        ("worker 10/11", SPIKE, 0.6, 0.1),
    ):
        stacks = [stack for stack, count in counts.items() for _ in range(count)]
        random.Random(1).shuffle(stacks)
        for at, stack in enumerate(stacks):
            samples.append((start + length * at / len(stacks), thread, stack))
    text = path.with_suffix(".txt")
    text.write_text("".join(sample_text(who, time, stack) for time, who, stack in sorted(samples)))
    stackview("import", text, "-o", path)
    return path
