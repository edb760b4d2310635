"""Which function holds an address, by readelf's account and never by stackview's.

Aliases are one function, the pieces and clones of a function belong to it, and so do the variants
of an IFUNC in the C library.
"""

import bisect
import functools
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Optional

CLONE = re.compile(r"(\.(cold|part|isra|constprop|localalias)(\.\d+)?)+$")
VARIANT = re.compile(
    r"__(\w+?)_(sse2|ssse3|sse4|sse42|avx|avx2|avx512|evex|evex512|erms|fma4?)(_|$)"
)
PREFIXES = bytes([0x3E, 0x66, 0x67, 0xF2, *range(0x40, 0x50)])


def readelf(*arguments: str) -> str:
    return subprocess.run(["readelf", "-W", *arguments], capture_output=True, text=True).stdout


def numbers(pattern: str, text: str) -> list[list[int]]:
    return [[int(word, 16) for word in row] for row in re.findall(pattern, text)]


def stub_name(address: int) -> str:
    """Callgrind gives a stub's address as loaded, so only its place in the page can be compared."""
    return f"plt:{address & 0xFF8:x}"


class Binary:
    def __init__(self, path: str) -> None:
        self.bytes = Path(path).read_bytes()
        self.name = os.path.basename(path).split(".")[0]
        headers = readelf("-lSn", path)
        self.segments = numbers(r"LOAD +(\w+) (\w+) \w+ (\w+)", headers)
        self.stubs = numbers(r"\.i?plt\S*\s+PROGBITS\s+(\w+) \w+ (\w+)", headers)
        symbols = readelf("-s", path)
        if build := re.search(r"Build ID: (\w\w)(\w+)", headers):
            symbols += readelf("-s", f"/usr/lib/debug/.build-id/{build[1]}/{build[2]}.debug")
        self.names: dict[int, set[str]] = defaultdict(set)
        self.places: dict[str, set[int]] = defaultdict(set)
        self.ends: dict[int, int] = {}
        for at, size, name in re.findall(
            r": (\w{16}) +(\w+) FUNC +\w+ +\w+ +\d+ ([^@\s]+)", symbols
        ):
            start = int(at, 16)
            self.names[start].add(name)
            self.places[name].add(start)
            if int(size, 0):
                self.ends[start] = start + int(size, 0)
        for start, end in numbers(r" FDE .*pc=(\w+)\.\.(\w+)", readelf("-wNf", path)):
            self.ends.setdefault(start, end)
        self.starts = sorted(self.ends)

    def is_call(self, address: int) -> bool:
        at = next(
            address - start + at for at, start, n in self.segments if 0 <= address - start < n
        )
        code = self.bytes[at : at + 8].lstrip(PREFIXES)
        return code[0] == 0xE8 or (code[0] == 0xFF and code[1] >> 3 & 7 == 2)

    def shortest_name(self, start: int) -> str:
        return min(self.names[start], key=lambda name: (len(name), name))

    def function(self, address: int) -> Optional[str]:
        if any(0 <= address - start < size for start, size in self.stubs):
            return stub_name(address)
        index = bisect.bisect_right(self.starts, address) - 1
        if index < 0 or address >= self.ends[self.starts[index]]:
            return None
        start = self.starts[index]
        if start not in self.names:
            return f"{self.name}`{start:x}"
        name = CLONE.sub("", self.shortest_name(start))
        if len(self.places.get(name, ())) == 1:
            name = self.shortest_name(min(self.places[name]))
        if self.name in ("libc", "libm") and (variant := VARIANT.match(name)):
            name = re.sub("memp?cpy", "memmove", variant[1]).replace("memcmpeq", "memcmp") + "*"
        return f"{self.name}`{name}"


@functools.cache
def real_path(path: str) -> str:
    return os.path.realpath(path) if path.startswith("/") else path


@functools.cache
def binary(path: str) -> Optional[Binary]:
    return Binary(path) if path.startswith("/") and os.path.isfile(path) else None


@functools.cache
def function_at(path: str, address: int) -> Optional[str]:
    file = binary(path)
    return file.function(address) if file else None
