"""The calls and jumps between functions that callgrind saw in one run."""

from collections import defaultdict
from pathlib import Path
from typing import Iterator, Optional

from functions import binary, function_at, real_path, stub_name

Place = tuple[str, int]
LONGEST_CALL = 8


def transfers(path: Path) -> Iterator[tuple[Place, Place]]:
    module, called_module = "", ""
    target: Optional[Place] = None
    with path.open(errors="replace") as lines:
        for line in lines:
            if line.startswith("ob="):
                module = real_path(line[3:].strip())
            elif line.startswith("cob="):
                called_module = real_path(line[4:].strip())
            elif line.startswith(("calls=", "jump=", "jcnd=")):
                address = next(int(word, 16) for word in line.split() if word.startswith("0x"))
                target = (called_module if line[0] == "c" and called_module else module, address)
                called_module = ""
            elif target and line.startswith("0x"):
                yield (module, int(line.split()[0], 16)), target
                target = None


class Truth:
    def __init__(self, path: Path) -> None:
        self.by_site: dict[Place, set[str]] = defaultdict(set)
        self.calls: dict[str, set[str]] = defaultdict(set)
        self.jumps: dict[str, set[str]] = defaultdict(set)
        seen = set(transfers(path))
        behind_stub: dict[int, set[Optional[str]]] = defaultdict(set)
        for (module, address), target in seen:
            if not binary(module) and binary(target[0]):
                behind_stub[address & ~7].add(function_at(*target))
        for site, (module, address) in seen:
            file, caller = binary(site[0]), function_at(*site)
            if not file or not caller:
                continue
            callees = {function_at(module, address)}
            if not binary(module):
                callees = behind_stub[address & ~7] | {stub_name(address)}
            is_call = file.is_call(site[1])
            for callee in callees:
                if callee and (is_call or callee != caller):
                    self.by_site[site].add(callee)
                    (self.calls if is_call else self.jumps)[caller].add(callee)

    def has_edge(self, caller: str, callee: str) -> bool:
        return callee in self.calls[caller] or callee in self.jumps[caller]

    def targets(self, module: str, inside: int) -> set[str]:
        """Where the instruction went that holds the address."""
        sites = ((module, inside - back) for back in range(LONGEST_CALL))
        return next((self.by_site[site] for site in sites if site in self.by_site), set())

    def with_jumps(self, functions: set[str]) -> set[str]:
        reached, queue = set(functions), list(functions)
        while queue:
            new = self.jumps[queue.pop()] - reached
            reached |= new
            queue += new
        return reached

    def is_near(self, caller: str, callee: str) -> bool:
        """Whether at most one frame lay between them, besides those that jumped."""
        first = self.with_jumps(self.calls[caller] | self.jumps[caller])
        return callee in self.with_jumps(first.union(*(self.calls[each] for each in first)))
