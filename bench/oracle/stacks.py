"""The stacks of a database, as recorded and as src/profile/verdict.h says to repair them."""

import contextlib
import sqlite3
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from functions import function_at, real_path

MISSING, TRUNCATED = "[missing caller]", "[truncated]"
RETURN_ADDRESS, MISSING_CALLER = 1, 2  # kinds of location; those of truncation follow
DOUBTS = {4: "skid", 6: "truncated", 7: "impossible"}  # by verdict


class Frame(NamedTuple):
    name: str
    module: str = ""
    address: int = 0  # within the instruction
    inferred: bool = False

    @property
    def is_marker(self) -> bool:
        return self.name in (MISSING, TRUNCATED)


class Stack(NamedTuple):
    recorded: tuple[Frame, ...] = ()
    repaired: tuple[Frame, ...] = ()
    doubts: frozenset[str] = frozenset()


def frame_of(kind: int, path: str, address: int) -> Frame:
    if kind >= MISSING_CALLER:
        return Frame(MISSING if kind == MISSING_CALLER else TRUNCATED)
    place = real_path(path), address - (kind == RETURN_ADDRESS)
    return Frame(function_at(*place) or "[garbage]", *place)


def read_stacks(path: Path) -> Iterator[tuple[Stack, int]]:
    """Each sampled stack, outermost frame first, with its samples."""
    with contextlib.closing(sqlite3.connect(path)) as database:

        def table(query: str) -> dict[int, tuple[Any, ...]]:
            return {row[0]: row[1:] for row in database.execute(query)}

        locations = table(
            "SELECT l.id, l.kind, coalesce(path, ''), address"
            " FROM location l LEFT JOIN module m ON m.id = l.module"
        )
        nodes = table("SELECT id, coalesce(parent, 0), location, edge FROM stack ORDER BY id")
        edges = table("SELECT id, verdict, dropped, first_inferred, inferred_count FROM edge")
        inferred = table("SELECT id, location FROM inferred")
        totals = table("SELECT coalesce(stack, 0), sum(samples) FROM stack_total GROUP BY stack")

    frames = {number: frame_of(*row) for number, row in locations.items()}
    stacks = {0: Stack()}
    for number, (parent, location, edge) in nodes.items():
        verdict, dropped, first, count = edges.get(edge, (0, 0, 0, 0))
        base, own = parent, frames[location]
        while dropped and base:
            base, dropped = nodes[base][0], dropped - 1
        added = [frames[inferred[first + at][0]]._replace(inferred=True) for at in range(count)]
        stacks[number] = Stack(
            stacks[parent].recorded + (() if own.is_marker else (own,)),
            (*stacks[base].repaired, *added, own),
            stacks[parent].doubts | ({DOUBTS[verdict]} if verdict in DOUBTS else set()),
        )
    return ((stacks[number], samples) for number, (samples,) in totals.items() if number)
