"""Branch records: the view, the annotation, and their copies."""

import collections
import re

import pytest
from harness import compile_program, import_recording, require, run, stackview, stackview_json
from inputs import CORPUS, query
from perf_writer import USER, Recording
from terminal import ENTER, Terminal

MISSED, PREDICTED = 1, 2
BASE = 0x555500000000
SOURCE = """\
volatile int sink;
__attribute__((noinline)) void rare(int n)
{
    if (sink > n)
        sink = 7;
}
int main(void)
{
    while (sink)
        rare(sink);
}
"""


def report(file, *options):
    return stackview_json(
        "report", file, "--view=branches", "--format=json", "--min-percent=0", *options
    )


def counts(file, *options):
    rows = report(file, *options)["rows"]
    return [(row["from"]["name"], row["taken"], row["mispredicted"]) for row in rows]


def conditional_jump(program, function):
    listing = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", program).stdout
    found = re.search(r"(\w+):\s+(?:j(?!mp)\w+|b\.\w+|cbn?z\s+\w+,)\s+(\w+) <", listing)
    return int(found[1], 16), int(found[2], 16)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Each second, thread 7 takes the loop's branch and thread 8 that of `rare`, which no sample
    hits. The program is gone before any report."""
    require("objdump", "addr2line")
    directory = tmp_path_factory.mktemp("branches")
    (directory / "loop.c").write_text(SOURCE)
    program = directory / "loop"
    compile_program("gcc", directory / "loop.c", program, "-O1", "-g", "-fPIE", "-pie")
    jumps = {name: conditional_jump(program, name) for name in ("main", "rare")}
    lines = {
        address: int(re.search(r":(\d+)", run("addr2line", "-e", program, hex(address)).stdout)[1])
        for jump in jumps.values()
        for address in jump
    }
    loop, rare = ([BASE + end for end in jumps[name]] for name in ("main", "rare"))
    recording = Recording(architecture=run("uname", "-m").stdout.strip())
    cycles = recording.event("cycles:u", branches=True)
    instructions = recording.event("instructions:u", branches=True)
    clock = recording.event("cpu-clock:u")
    recording.comm(7, "loop")
    recording.map_binary(7, program, BASE)
    for second in range(2, 6):
        when = {"time": second * 10**9}
        taken = [(*loop, PREDICTED)] * 9 + [(0, 0, MISSED), (*loop, MISSED)]
        recording.sample(cycles, 7, loop[0], branches=taken, **when)
        recording.sample(cycles, 7, loop[1], branches=[(*rare, MISSED)] * second, tid=8, **when)
    recording.sample(instructions, 7, loop[0], branches=[(*loop, 0)])
    recording.sample(clock, 7, loop[0])
    database = import_recording(recording.write(directory / "perf.data"))
    program.unlink()
    return database, jumps, lines


ALL = [("rare", 14, 14), ("main", 40, 4)]
CYCLES = "--event=cycles:u"


def test_branches_are_ranked_by_mispredictions_with_their_lines(built):
    database, jumps, lines = built
    assert counts(database, CYCLES) == ALL
    for row in report(database, CYCLES)["rows"]:
        for end, address in zip((row["from"], row["to"]), jumps[row["from"]["name"]]):
            assert (int(end["address"], 16), end["line"]) == (address, lines[address])
    place = " → ".join(f"loop.c:{lines[address]}" for address in jumps["main"])
    for form in ("text", "markdown"):
        text = stackview("report", database, CYCLES, "--view=branches", "--format", form).stdout
        assert re.search(rf"4 +10.0% +40 +main {place}", text)


@pytest.mark.parametrize(
    "option, expected",
    [
        ("--thread=8", [("rare", 14, 14)]),
        ("--time=0.5-2.5", [("rare", 7, 7), ("main", 20, 2)]),
        ("--drop=main", []),
    ],
)
def test_filters_and_cuts_pick_samples(built, tmp_path, option, expected):
    assert counts(built[0], CYCLES, option) == expected
    if expected:
        stackview("share", built[0], "-o", tmp_path / "cut.db", option)
        assert counts(tmp_path / "cut.db", CYCLES) == expected


def test_what_the_recording_does_not_say_is_not_shown_as_zero(built):
    def text(event):
        return stackview("report", built[0], "--view=branches", "--event", event).stdout

    assert counts(built[0], "--event=instructions:u") == [("main", 1, 0)]
    assert "does not say which" in text("instructions:u") and "Rate" not in text("instructions:u")
    assert "this event has no branch records" in text("cpu-clock:u")


def test_branches_survive_redaction_and_merging(built, tmp_path):
    stackview("share", built[0], "--redact", "-o", tmp_path / "redacted.db")
    assert counts(tmp_path / "redacted.db", CYCLES) == ALL
    stackview("share", built[0], "--thread=8", "-o", tmp_path / "part.db")
    stackview("merge", tmp_path / "part.db", built[0], "-o", tmp_path / "both.db")
    assert counts(tmp_path / "both.db", CYCLES) == [("rare", 28, 28), ("main", 40, 4)]
    assert counts(tmp_path / "both.db", CYCLES, "--recording=2") == ALL


def test_the_annotation_shows_each_branchs_counts(built):
    database, jumps, lines = built
    text = stackview("annotate", database, "main", CYCLES).stdout
    assert re.search(rf"{jumps['main'][0]:x}: .*# 40 taken, 4 mispredicted", text)
    listing = stackview_json("annotate", database, "main", CYCLES, "--format=json")
    for rows, key, place in (
        (listing["lines"], "line", lines[jumps["main"][0]]),
        (listing["copies"][0]["instructions"], "address", hex(jumps["main"][0])),
    ):
        found = [(row[key], row["taken"], row["mispredicted"]) for row in rows if "taken" in row]
        assert found == [(place, 40, 4)]


def test_the_browser_opens_a_branch_even_in_a_function_without_samples(built):
    with Terminal(built[0], CYCLES) as terminal:
        terminal.press("J")
        assert re.search(r"14 +100.0% +14 +rare", terminal.cursor_line())
        terminal.press(ENTER)
        assert "14 taken, 14 mispredicted" in terminal.cursor_line()


def test_a_call_stack_is_no_branch_record(tmp_path):
    recording = Recording()
    event = recording.event("cycles:u", lbr=True)
    recording.sample(event, 7, 0x1000, chain=[USER, 0x1000], branches=[(0x2000, 0x1000)])
    database = import_recording(recording.write(tmp_path / "perf.data"))
    assert "perf record -b" in stackview("report", database, "--view=branches").stdout
    assert not list(query(database, "SELECT 1 FROM sqlite_schema WHERE sql LIKE '%branch%'"))
    with Terminal(database) as terminal:
        assert " J " not in terminal.text()


def test_big_endian_flags_and_groups(tmp_path):
    recording = Recording(architecture="ppc64", big_endian=True)
    leader = recording.event("cycles", branches=True, group=True)
    recording.event("instructions", branches=True, group=True)
    taken = [(0x10, 0x20, 1 << 63), (0x10, 0x20, 1 << 62), (0x10, 0x20, 1 << 62)]
    recording.sample(leader, 7, 0x1000, branches=taken, counts=[5, 6])
    database = import_recording(recording.write(tmp_path / "perf.data"))
    for event in ("cycles", "instructions"):
        assert counts(database, "--event", event) == [("[unknown]", 3, 1)]


def counts_by_perf(recording):
    """By the ends' offsets in their pages, which no mapping changes."""
    require("perf")
    text = run("perf", "script", "-f", "-F", "brstack", "-i", recording).stdout
    found = collections.Counter()
    for source, target, flag in re.findall(r"0x(\w+) ?/0x(\w+) ?/(.)", text):
        if source != "0" or target != "0":
            ends = int(source, 16) % 4096, int(target, 16) % 4096
            found[ends, "taken"] += 1
            found[ends, "mispredicted"] += flag == "M"
    return +found


@pytest.mark.parametrize(
    "recording",
    sorted(CORPUS.glob("perf-data/*branch*.data")),
    ids=lambda path: getattr(path, "stem", None),
)
def test_the_corpus_counts_as_perf_script_does(recording, tmp_path):
    stackview("import", recording, "-o", tmp_path / "perf.db")
    found = collections.Counter()
    for row in report(tmp_path / "perf.db", "--idle=include")["rows"]:
        ends = tuple(int(row[end]["address"], 16) % 4096 for end in ("from", "to"))
        for key in ("taken", "mispredicted"):
            found[ends, key] += row[key]
    assert found and +found == counts_by_perf(recording)
