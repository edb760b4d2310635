"""Verdicts and repairs on live recordings of programs whose call graph is known."""

import collections
import itertools
import platform
import random
import re

import pytest
from harness import (
    PROGRAMS,
    SOURCE,
    compile_program,
    folded,
    import_recording,
    record,
    require_recording,
    run,
    stackview,
    stackview_json,
)
from sample_programs import sample_program
from skid import add_skid, instructions, symbol_range

MISSING = "[missing caller]"
POINTED = {"pointed_leaf", "pointed_tail", "pointed_caller"}
CALLS = {
    "main": {"round_of_calls"},
    "round_of_calls": {"middle", "tail_first", "either", "direct", "ping", "even", "dispatch"}
    | {"dispatch_last", "library", "library_last"},
    "middle": {"inlined_caller", "looping"},
    "inlined_caller": {"tiny"},
    "tail_first": {"tail_second"},
    "tail_second": {"tail_end"},
    "either": {"left", "right"},
    "left": {"join"},
    "right": {"join"},
    "direct": {"direct", "tiny"},
    "ping": {"pong"},
    "pong": {"ping"},
    "even": {"odd"},
    "odd": {"even"},
    "dispatch": POINTED,
    "dispatch_last": POINTED,
    "pointed_tail": {"behind_pointer"},
    "pointed_caller": {"looping"},
}
RUST_CALLS = CALLS | {"middle": {"tiny", "looping"}}
FUNCTIONS = set(CALLS).union(*CALLS.values())
C_LIBRARY = re.compile("strlen|memset|ABS")

# The two calls through a pointer, and the two ways from `either` to `join`.
AMBIGUOUS = {"dispatch", "dispatch_last", "either"}

FLAGS = {
    "gcc": ["-O2", "-g", "-fno-omit-frame-pointer"],
    "clang": ["-O2", "-g", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer", "-fuse-ld=lld"],
    "rustc": ["-O", "-g", "-C", "force-frame-pointers=yes"],
}
x86_64_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="edits x86-64 samples")


def check(file, *options):
    return stackview_json("check", file, "--json", *options)


def samples_of(report, kind):
    return sum(finding["samples"] for finding in report["findings"] if finding["kind"] == kind)


def own_frames(stack):
    """The program's functions, with any other name left only where it ends the stack."""
    names = [name.rsplit("::", 1)[-1] for name in stack]
    kept = [name for name in names if name in FUNCTIONS or name == MISSING]
    kept = list(itertools.dropwhile(lambda name: name in ("main", MISSING), kept))
    return kept + (["libc"] if kept and any(map(C_LIBRARY.search, names)) else [])


def false_edges(stack, calls):
    frames = own_frames(stack)
    edges = [edge for edge in zip(frames, frames[1:]) if MISSING not in edge]
    found = [(a, b) for a, b in edges if b != "libc" and b not in calls.get(a, ())]
    found += [(a, b) for a, b in edges if b == "libc" and not a.startswith("library")]
    return found + [("main", name) for name in frames[:1] if name != "round_of_calls"]


def false_share(stacks, calls):
    wrong = sum(count for stack, count in stacks.items() if false_edges(stack, calls))
    return wrong / sum(stacks.values())


@pytest.fixture(scope="module", params=FLAGS)
def known_program(request, tmp_path_factory):
    compiler = request.param
    source = PROGRAMS / ("known_calls.rs" if compiler == "rustc" else "known_calls.c")
    output = tmp_path_factory.mktemp(compiler) / "known"
    program = compile_program(compiler, source, output, *FLAGS[compiler])
    return program, RUST_CALLS if compiler == "rustc" else CALLS


@pytest.mark.parametrize("mode", ["fp", "dwarf"])
def test_repaired_stacks_hold_only_edges_of_the_source(known_program, mode, tmp_path):
    program, calls = known_program
    recording = record(tmp_path / "known.data", program, 1_000_000, mode=mode, rate=10_000)
    database = import_recording(recording)
    recorded, repaired = folded(database, "--stacks", "recorded"), folded(database)
    assert sum(recorded.values()) == sum(repaired.values())
    assert false_share(recorded, calls) > 0.05
    assert false_share(repaired, calls) <= 0.005, {s for s in repaired if false_edges(s, calls)}

    frames = [own_frames(stack) for stack in repaired]
    above_gaps = {a for names in frames for a, b in zip(names, names[1:]) if b == MISSING}
    assert above_gaps <= AMBIGUOUS
    assert ["round_of_calls", "tail_first", "tail_second", "tail_end"] in frames

    report = check(database)
    assert report["samples"] == sum(repaired.values())
    assert samples_of(report, "skid") == samples_of(report, "impossible") == 0
    assert not any(finding["suspicious_recursion"] for finding in report["findings"])
    assert samples_of(report, "tail-call") + samples_of(report, "skipped-caller") > 0


@pytest.mark.parametrize("name", ["cpp", "rust"])
def test_bound_calls_are_confirmed(name, tmp_path):
    edges = check(record(tmp_path / "sample.data", sample_program(name), 0.2))["edges_by_reason"]
    bound = sum(edges.values()) - edges["indirect-call"]
    repaired = edges["one-path"] + edges["many-paths"] + edges["indirect-path"]
    assert edges["direct-call"] + edges["linked-call"] + repaired >= 0.99 * bound
    assert edges["linked-call"] > 0


def recursive_samples(stacks, name):
    return sum(count for stack, count in stacks.items() if stack.count(name) > 1)


Merge = collections.namedtuple("Merge", "program recording")


def record_merge(directory, frame_pointers):
    flags = ["-O", "-g", "-C", f"force-frame-pointers={'yes' if frame_pointers else 'no'}"]
    source = SOURCE / "bench" / "workloads" / "merge.rs"
    program = compile_program("rustc", source, directory / "merge", *flags)
    return Merge(program, record(directory / "merge.data", program, 0.3, rate=5000))


@pytest.fixture(scope="module")
def merge(tmp_path_factory):
    return record_merge(tmp_path_factory.mktemp("merge"), frame_pointers=True)


def skidded(merge, target, early_addresses):
    """Moves samples from HashMap::insert to merge_all. Returns how many."""
    leaf = symbol_range(merge.program, "hashbrown3map.*6insert(17h|Cs|B)")[4:]
    caller = symbol_range(merge.program, "^merge$")
    changed = add_skid(merge.recording, target, merge.program, leaf, caller, early_addresses)
    assert changed > 0
    return changed


def test_a_software_clock_shows_no_skid(merge):
    report = check(merge.recording)
    assert samples_of(report, "skid") == samples_of(report, "impossible") == 0


@x86_64_only
def test_skid_is_found_and_its_false_recursion_repaired(merge, tmp_path):
    code = instructions(merge.program, symbol_range(merge.program, "^merge_all$"))
    early = next(at for at, text in code.items() if text.startswith("call"))
    target = tmp_path / "skid.data"
    changed = skidded(merge, target, itertools.cycle([early, None, None]))
    database = import_recording(target)
    report = check(database)
    assert 0.95 * changed <= samples_of(report, "skid") <= changed
    finding = next(each for each in report["findings"] if each["kind"] == "skid")
    assert finding["callee"] == "merge_all" and finding["suspicious_recursion"]
    assert "not at fault" in finding["explanation"] and ":p" in finding["explanation"]
    assert "Suspicious recursion" in stackview("check", database, "--limit", 0).stdout

    assert (
        recursive_samples(folded(database, "--stacks", "recorded"), "merge_all") >= 0.95 * changed
    )
    assert recursive_samples(folded(database), "merge_all") == 0


@x86_64_only
@pytest.mark.parametrize("frame_pointers", [True, False])
def test_skid_at_seeded_offsets_is_repaired_or_flagged(merge, frame_pointers, tmp_path):
    if not frame_pointers:
        merge = record_merge(tmp_path, frame_pointers)
    code = instructions(merge.program, symbol_range(merge.program, "^merge_all$"))
    # An exact sample on a return is taken to show the registers after it: see `retired`.
    addresses = [at for at, text in code.items() if not text.startswith("ret")]
    generator = random.Random(1)
    target = tmp_path / "skid.data"
    skidded(merge, target, (generator.choice(addresses) for _ in itertools.count()))
    database = import_recording(target)

    def ending_in_merge_all(file):
        stacks = folded(file, "--inline", "off").items()
        return {stack: count for stack, count in stacks if stack[-1] == "merge_all"}

    right = {stack for stack in folded(merge.recording, "--inline", "off") if "merge_all" in stack}
    right = {stack[: stack.index("merge_all") + 1] for stack in right}
    wrong = sum(n for stack, n in ending_in_merge_all(database).items() if stack not in right)
    report = check(database)
    flagged = (
        report["verdicts"]["truncated"]["samples"] + report["verdicts"]["impossible"]["samples"]
    )
    assert wrong <= flagged
    assert samples_of(report, "skid") > 0 or not frame_pointers


TWINS = """
#include <stdlib.h>
volatile unsigned sink;
#define SPIN(n) for (unsigned at = 0; at < n; at++) sink += at
__attribute__((noinline)) void apples(unsigned n) { SPIN(n); }
__attribute__((noinline)) void pears(unsigned n) { SPIN(n); }
__attribute__((noinline)) void plums(unsigned n) { SPIN(n * 2); }
void damsons(unsigned n) __attribute__((alias("plums")));
int main(int argc, char **argv) { pears(atoi(argv[1])); damsons(atoi(argv[1])); return argc > 2; }
"""


def build_text(directory, text, compiler, *flags):
    (directory / "program.c").write_text(text)
    return compile_program(compiler, directory / "program.c", directory / "program", "-g", *flags)


@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_folded_functions_are_listed_and_plain_aliases_are_not(linker, tmp_path):
    flags = ["-O2", "-fno-ipa-icf", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all"]
    program = build_text(tmp_path, TWINS, "gcc", *flags)
    report = check(record(tmp_path / "twins.data", program, 20_000_000))
    (finding,) = [each for each in report["findings"] if each["kind"] == "folded"]
    assert sorted(finding["aliases"]) == ["apples", "pears"]
    assert (finding["caller"], finding["target"]) == ("main", "pears")
    assert "apples" in finding["explanation"] and "pears" in finding["explanation"]


def test_a_folded_leaf_is_reported_beside_its_skipped_caller(tmp_path):
    flags = ["-O2", "-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"]
    program = build_text(tmp_path, TWINS, "gcc", "-fno-omit-frame-pointer", *flags)
    report = check(record(tmp_path / "twins.data", program, 20_000_000, mode="fp"))
    assert 0 < samples_of(report, "folded") < samples_of(report, "skipped-caller")


def test_verdicts_do_not_depend_on_jobs_and_are_renewed_with_symbols(tmp_path):
    program = compile_program("gcc", PROGRAMS / "known_calls.c", tmp_path / "full", *FLAGS["gcc"])
    run("strip", program, "-o", tmp_path / "bare")
    recording = record(tmp_path / "bare.data", tmp_path / "bare", 300_000, mode="fp", rate=10_000)
    for jobs in (1, 4):
        options = ["--jobs", jobs, "--binary", program]
        stackview("import", recording, "-o", tmp_path / f"{jobs}.db", *options)
    late = ["-o", tmp_path / "late.db", "--binary", program]
    stackview("symbolize", import_recording(recording), *late)
    one, four, late = (folded(tmp_path / f"{name}.db", "--marks") for name in (1, 4, "late"))
    assert one == four == late
    assert check(tmp_path / "1.db")["verdicts"] == check(tmp_path / "late.db")["verdicts"]


def test_garbage_above_the_c_library_is_no_truncation(tmp_path):
    source = PROGRAMS / "known_calls.c"
    program = compile_program("gcc", source, tmp_path / "static", "-static", *FLAGS["gcc"])
    report = check(record(tmp_path / "static.data", program, 500_000, mode="fp", rate=10_000))
    assert report["doubtful"] < 0.05 * report["samples"]


ROOMY = """
volatile unsigned sink;
__attribute__((noinline)) void spin(volatile char *room)
{
    for (unsigned at = 0; at < 50000000; at++)
        sink += at;
    *room = 1;
}
__attribute__((noinline)) void roomy(void)
{
    volatile char room[ROOM];
    for (unsigned at = 0; at < ROOM; at++)
        room[at] = 0;
    spin(room);
    sink++;
}
int main(void) { roomy(); return 0; }
"""


@pytest.mark.parametrize("room, advice", [(20_000, "dwarf,32768"), (100_000, "frame pointers")])
def test_truncation_names_the_frame_and_the_remedy(room, advice, tmp_path):
    program = build_text(tmp_path, ROOMY, "gcc", "-O2", f"-DROOM={room}")
    recording = record(tmp_path / "roomy.data", program)
    warnings = " ".join(stackview("import", recording, "-o", tmp_path / "roomy.db").stderr.split())
    assert "frame of roomy overflows" in warnings and advice in warnings
    assert folded(tmp_path / "roomy.db").most_common(1)[0][0][1:] == (
        "[truncated]",
        "roomy",
        "spin",
    )
    heaviest = check(tmp_path / "roomy.db")["findings"][0]
    assert (heaviest["kind"], heaviest["callee"]) == ("truncated", "roomy")
    assert advice in heaviest["explanation"]


def test_the_remedy_for_truncation_works_with_our_recorder(tmp_path):
    require_recording()
    program = build_text(tmp_path, ROOMY, "gcc", "-O2", "-fomit-frame-pointer", "-DROOM=40000")
    recorder = ["record", "-o", tmp_path / "roomy.db"]
    advice = re.search(r"record with (\S+) (\d+)", stackview(*recorder, "--", program).stderr)
    stackview(*recorder, *advice.groups(), "--", program)
    assert folded(tmp_path / "roomy.db").most_common(1)[0][0][-3:] == ("main", "roomy", "spin")


def test_a_stripped_program_is_checked_by_its_unwind_tables(tmp_path):
    program = compile_program("gcc", PROGRAMS / "known_calls.c", tmp_path / "bare", "-O2")
    run("strip", program)
    report = check(record(tmp_path / "bare.data", program, 500_000, rate=5000))
    assert report["edges_by_reason"]["no-code"] < 0.01 * report["edges_by_reason"]["direct-call"]
    assert samples_of(report, "tail-call") > 0
    assert samples_of(report, "skid") == samples_of(report, "impossible") == 0


def test_without_code_suspicious_recursion_is_a_guess(tmp_path):
    text = tmp_path / "stacks.folded"
    text.write_text(
        "main;merge_all;merge;insert 5000\n"
        "main;merge_all;merge;merge_all 1\n"
        "main;walk;walk;walk 40\n"
        "main;walk;visit;walk;visit;compare 30\n"
    )
    (finding,) = check(text, "--limit", 0)["findings"]
    assert (finding["caller"], finding["callee"], finding["samples"]) == ("merge", "merge_all", 1)
    assert finding["guess"] and "This is a guess" in finding["explanation"]
