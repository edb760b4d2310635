"""Holds stacks to the truth. A false stack of true calls passes, so shares are lower bounds."""

import re
from collections import Counter, defaultdict
from typing import Sequence

from stacks import MISSING, Frame, Stack
from truth import Truth

RECORDED, UNFLAGGED = "false call, as recorded", "unflagged false call"
WRONG, ALARM, MARKER, DOUBTFUL = "wrong repair", "false alarm", "marker", "doubtful"
MEASURES = [RECORDED, UNFLAGGED, WRONG, ALARM, MARKER, DOUBTFUL]


def calls_in(frames: Sequence[Frame]) -> list[tuple[Frame, Frame]]:
    return [(a, b) for a, b in zip(frames, frames[1:]) if not a.is_marker and not b.is_marker]


def describe(*frames: Frame) -> str:
    names = (frame.name + " (inferred)" * frame.inferred for frame in frames)
    return f"{' > '.join(names)}, from {frames[0].address + 1:#x}"


def is_in_loader(frames: Sequence[Frame]) -> bool:
    """Under valgrind, a program starts and ends by other ways."""
    phase = r"ld-linux.*`_dl_(start|sysdep_start|relocate_object|init|fini)$"
    if not frames or any(re.match(phase, frame.name) for frame in frames):
        return True
    return "ld-linux" in frames[-1].module and not re.search("find_object|tls_get", frames[-1].name)


class Score:
    def __init__(self, truth: Truth, by_frame_pointers: bool) -> None:
        self.truth = truth
        self.root = "`(_start$|__libc_start)" if by_frame_pointers else "`_start$"
        self.samples = 0
        self.counts: Counter[str] = Counter()
        self.offenders: dict[str, Counter[str]] = defaultdict(Counter)

    def false_calls(self, frames: Sequence[Frame]) -> list[tuple[Frame, Frame]]:
        return [(a, b) for a, b in calls_in(frames) if not self.truth.has_edge(a.name, b.name)]

    def is_sound(self, frames: Sequence[Frame]) -> bool:
        """Whether the stack is whole, and each of its very instructions made its call."""
        has_main = any(
            re.search(r"`(main|__libc_start_call_main)$|4main17h", frame.name) for frame in frames
        )
        is_whole = has_main and bool(re.search(self.root, frames[0].name))
        return is_whole and all(
            b.name in self.truth.targets(a.module, a.address) for a, b in calls_in(frames)
        )

    def faults(self, stack: Stack) -> dict[str, list[str]]:
        false, frames = self.false_calls(stack.repaired), stack.repaired
        # A true frame that lacks one more beside it is a false call, but no wrong repair.
        wrong = [
            (a, b)
            for a, b in false
            if (a.inferred or b.inferred) and not self.truth.is_near(a.name, b.name)
        ]
        gaps = [three for three in zip(frames, frames[1:], frames[2:]) if three[1].name == MISSING]
        doubts = [f"{doubt}: {describe(*stack.recorded[-3:])}" for doubt in stack.doubts]
        return {
            RECORDED: [describe(*call) for call in self.false_calls(stack.recorded)],
            UNFLAGGED: [] if doubts else [describe(*call) for call in false],
            WRONG: [describe(*call) for call in wrong],
            ALARM: doubts if doubts and self.is_sound(stack.recorded) else [],
            MARKER: [describe(*gap) for gap in gaps],
            DOUBTFUL: doubts,
        }

    def add(self, stack: Stack, samples: int) -> None:
        if is_in_loader(stack.recorded):
            return
        self.samples += samples
        for measure, found in self.faults(stack).items():
            self.counts[measure] += samples * bool(found)
            self.offenders[measure].update(dict.fromkeys(found, samples))

    def percent(self, measure: str) -> float:
        return 100 * self.counts[measure] / self.samples
