"""Verdicts on written recordings, which reach every instruction and both architectures."""

import collections

import pytest
from harness import PROGRAMS, compile_program, folded, import_recording, stackview_json
from perf_writer import USER, Recording
from skid import instructions, symbol_range

BASE, PID = 0x55550000, 7
COMPILERS = {"x86_64": "x86_64-linux-gnu-gcc", "aarch64": "aarch64-linux-gnu-gcc"}


class Program:
    def __init__(self, architecture, path):
        self.architecture, self.path = architecture, path

    def code(self, function):
        return instructions(self.path, symbol_range(self.path, f"^{function}$"))

    def start(self, function):
        return min(self.code(function))

    def after(self, function, words):
        """The address after the function's first instruction that holds these words."""
        code = self.code(function)
        return next(b for a, b in zip(code, list(code)[1:]) if words in code[a])

    def called(self, *functions):
        """The return addresses of a chain of calls from main."""
        chain = ["main", *functions]
        return [self.after(a, f"<{b}>") for a, b in zip(chain, chain[1:])]

    def view(self, directory, stacks, precise=0):
        """The repaired stacks and the findings, given frame-pointer chains from their roots."""
        recording = Recording(architecture=self.architecture)
        event = recording.event("cycles:u", chain=True, precise=precise)
        recording.comm(PID, "known")
        recording.map_binary(PID, self.path, base=BASE)
        for stack in stacks:
            chain = [BASE + address for address in reversed(stack)]
            recording.sample(event, PID, chain[0], chain=[USER, *chain], exact=bool(precise))
        recording.write(directory / "written.data")
        database = import_recording(directory / "written.data", "--binary", self.path)
        kinds = collections.Counter()
        for finding in stackview_json("check", database, "--json")["findings"]:
            kinds[finding["kind"]] += finding["samples"]
        return {" ".join(stack[1:]): count for stack, count in folded(database).items()}, kinds


@pytest.fixture(scope="module", params=COMPILERS)
def known(request, tmp_path_factory):
    output = tmp_path_factory.mktemp(request.param) / "known"
    flags = ["-O2", "-g", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer", "-fPIE", "-pie"]
    source = PROGRAMS / "known_calls.c"
    return Program(request.param, compile_program(COMPILERS[request.param], source, output, *flags))


def test_a_skipped_caller_returns_with_its_inline_chain(known, tmp_path):
    callers = known.called("round_of_calls", "middle")
    leaf = known.code("tiny")
    stacks, kinds = known.view(tmp_path, [[*callers, address] for address in leaf])
    assert stacks == {"main round_of_calls middle inlined_caller tiny": len(leaf)}
    assert kinds == {"skipped-caller": len(leaf)}


def test_a_prologue_hides_one_level_of_recursion(known, tmp_path):
    callers = known.called("round_of_calls", "direct")
    entry, body = known.start("direct"), known.after("direct", "<direct>")
    assert known.view(tmp_path, [[*callers, entry], [*callers, body]]) == (
        {"main round_of_calls direct direct": 1, "main round_of_calls direct": 1},
        {"skipped-caller": 1},
    )


def test_jumps_are_followed_and_a_fork_is_left_open(known, tmp_path):
    callers = known.called("round_of_calls")
    stacks, _ = known.view(tmp_path, [[*callers, known.start(f)] for f in ("tail_end", "join")])
    assert stacks == {
        "main round_of_calls tail_first tail_second tail_end": 1,
        "main round_of_calls either [missing caller] join": 1,
    }


def test_skid_needs_a_precise_event_with_frame_pointers(known, tmp_path):
    early = known.after("round_of_calls", "<direct>")
    stack = [*known.called("round_of_calls", "middle", "looping"), early]
    assert known.view(tmp_path, [stack], precise=2) == ({"main round_of_calls": 1}, {"skid": 1})
    assert known.view(tmp_path, [stack]) == (
        {"main round_of_calls middle round_of_calls": 1},
        {"impossible": 1},
    )


def test_skid_after_a_return_puts_the_function_under_its_caller(known, tmp_path):
    stack = [*known.called("round_of_calls", "direct"), known.after("middle", "<looping>")]
    stacks, kinds = known.view(tmp_path, [stack], precise=2)
    assert (stacks, kinds) == ({"main round_of_calls middle": 1}, {"skid": 1})


def test_a_chain_that_ends_early_is_truncated_and_loses_its_garbage(known, tmp_path):
    body, garbage = known.after("middle", "<looping>"), 0x7000_0000_1234
    stacks, kinds = known.view(tmp_path, [[body], [garbage, garbage + 8, body]])
    assert (stacks, kinds) == ({"[truncated] middle": 2}, {"truncated": 2})
