"""The memory view and the findings about sharing, from measured and estimated addresses."""

import collections
import platform
import re

import pytest
from harness import (
    PROGRAMS,
    compile_program,
    import_recording,
    record,
    require_recording,
    run,
    stackview,
    stackview_json,
)
from inputs import CORPUS, query
from perf_writer import Recording
from terminal import ENTER, Terminal

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="relies on x86-64's code")

# From linux/perf_event.h.
LOAD, STORE, HIT, MISS, HITM, REMOTE = 1 << 1, 1 << 2, 1 << 6, 1 << 7, 1 << 23, 1 << 37
L1, LFB, L2, L3, RAM, REMOTE_RAM = (1 << bit for bit in range(8, 14))
NOT_AVAILABLE = 0x1E05080021
SOURCES = [
    ("L1", LOAD | HIT | L1),
    ("fill buffer", LOAD | HIT | LFB),
    ("L2", LOAD | HIT | L2),
    ("L3", LOAD | HIT | L3),
    ("L3", LOAD | 3 << 33),
    ("another core", LOAD | HIT | L3 | HITM),
    ("RAM", LOAD | HIT | RAM),
    ("RAM", LOAD | HIT | 13 << 33),
    ("remote", LOAD | HIT | REMOTE_RAM),
    ("remote", LOAD | HIT | 11 << 33 | REMOTE | HITM),
    ("unknown", LOAD | MISS | L3),
    ("store", STORE | HIT | L1),
]


class MemoryRecording(Recording):
    """With one event, whose samples have an address, a source and perhaps a weight."""

    def event(self, name, *, memory, **options):
        event = super().event(name, **options)
        self.weight = {"plain": 1 << 14, "struct": 1 << 24, "none": 0}[memory]
        fields = self.words([event.fields | 1 << 3 | 1 << 15 | self.weight])
        event.attribute = event.attribute[:24] + fields + event.attribute[32:]
        return event

    def sample(self, *arguments, access, **options):
        super().sample(*arguments, **options)
        address, latency, source = access
        weights = {1 << 14: [latency], 1 << 24: [77 << 32 | latency], 0: []}[self.weight]
        plain = self.records.pop()
        body = plain[8:40] + self.words([address]) + plain[40:] + self.words([*weights, source])
        self.record(9, body, int.from_bytes(plain[4:6], "big" if self.big_endian else "little"))


def memory(file, *options):
    return stackview_json(
        "report", file, "--view", "memory", "--format", "json", "--min-percent", 0, *options
    )


def counts(rows):
    return {row["name"]: (row["samples"], row["latency"]) for row in rows}


def sharing_findings(file):
    summary = stackview_json("report", file, "--view", "summary", "--format", "json")
    return {one["kind"]: one for one in summary["findings"] if one["kind"].endswith("-sharing")}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("memory")


def built(directory, source):
    program = directory / source.replace(".", "-")
    if program.exists():
        return program
    if source.endswith(".rs"):
        compile_program("rustc", PROGRAMS / source, program, "--edition=2021", "-O", "-g")
    else:
        compile_program("gcc", PROGRAMS / source, program, "-O2", "-g", "-pthread")
    return program


def recorded(directory, source, mode):
    """The database, and the words that the program printed."""
    require_recording()
    database = directory / f"{source}-{mode}.db"
    printed = database.with_suffix(".out")
    if not printed.exists():
        done = stackview("record", "-o", database, "--", built(directory, source), mode)
        printed.write_text(done.stdout)
    return database, printed.read_text().split()


def test_a_hardware_recording_has_perf_scripts_counts(tmp_path):
    file = CORPUS / "perf-data/quipper-weight-struct.data"
    if not file.exists():
        pytest.skip("no corpus: set STACKVIEW_CORPUS")
    script = run("perf", "script", "-i", file, "-F", "addr,data_src,weight").stdout
    samples = re.findall(r"^ *(\w+) .*\|LVL (\w+).* (\d+)$", script, re.M)
    levels = collections.defaultdict(lambda: (0, 0))
    for _, level, latency in samples:
        count, total = levels[level.replace("LFB", "fill buffer")]
        levels[level.replace("LFB", "fill buffer")] = count + 1, total + int(latency)
    stackview("import", file, "-o", tmp_path / "a.db")
    report = memory(tmp_path / "a.db", "--idle", "include")
    assert len(samples) == 14 and counts(report["levels"]) == levels
    stored = query(tmp_path / "a.db", "SELECT printf('%x', address), latency FROM sample")
    assert sorted(stored) == sorted((address, int(latency)) for address, _, latency in samples)
    in_kernel = sum(address.startswith("ffff") for address, _, _ in samples)
    assert counts(report["mappings"])["kernel"][0] == in_kernel


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("weight", ["plain", "struct"])
def test_levels_follow_the_source_and_the_filters(tmp_path, big_endian, weight):
    recording = MemoryRecording(big_endian=big_endian)
    loads = recording.event("mem-loads", precise=2, memory=weight)
    recording.mmap(7, "[heap]", 0x10000, 0x10000, protection=3)
    recording.mmap(7, "/home/ada/ledger.dat", 0x30000, 0x1000, protection=1)
    wanted = collections.defaultdict(lambda: (0, 0))
    for at, (name, source) in enumerate(SOURCES):
        access = (0x10000 + 64 * at, 10 + at, source)
        recording.sample(loads, 7, 0x1000, access=access, time=2 * 10**9 + at)
        wanted[name] = wanted[name][0] + 1, wanted[name][1] + 10 + at
    recording.sample(loads, 7, 0x1000, access=(0x30008, 900, LOAD | HIT | L1), time=5 * 10**9)
    database = import_recording(recording.write(tmp_path / "a.data"))
    assert counts(memory(database, "--time", "0s-1s")["levels"]) == wanted
    assert counts(memory(database)["mappings"]) == {"heap": (12, 186), "file": (1, 900)}
    assert re.search(
        r" 900 +file +/home/ada", stackview("report", database, "--view", "memory").stdout
    )

    stackview("share", database, "--redact", "-o", tmp_path / "b.db")
    assert memory(tmp_path / "b.db")["levels"] == memory(database)["levels"]
    assert b"ledger" not in (tmp_path / "b.db").read_bytes()
    assert ("address",) not in query(
        tmp_path / "b.db", "SELECT name FROM pragma_table_info('sample')"
    )


@pytest.mark.parametrize("name", ["cpu-clock", "cycles", "r1234"])
def test_fields_that_an_event_does_not_fill_are_ignored(tmp_path, name):
    recording = MemoryRecording()
    event = recording.event(name, stack_size=8, memory="none")
    recording.sample(event, 7, 0x1000, access=(0, 0, NOT_AVAILABLE), registers={}, stack=bytes(8))
    database = import_recording(recording.write(tmp_path / "a.data"))
    assert memory(database)["mappings"] == []
    assert not query(database, "SELECT 1 FROM sqlite_schema WHERE name LIKE 'data_region'")


@on_x86
@pytest.mark.parametrize("second, sharing", [(8, "false"), (0, "true"), (64, None)])
def test_measured_lines_name_their_variable_and_code(directory, tmp_path, second, sharing):
    program, base = built(directory, "sharing.c"), 0x550000000000
    slots = base + int(re.search(r"(\w+) B slots", run("nm", program).stdout)[1], 16)
    listing = run("objdump", "-d", "--disassemble=hit", program).stdout
    add = base + int(re.search(r"(\w+):.*lock add", listing)[1], 16)
    recording = MemoryRecording()
    loads = recording.event("mem-loads", precise=2, memory="struct")
    recording.map_binary(7, program, base)
    for turn in range(10):
        access = (slots + second * (turn % 2), 100, LOAD | HIT | L3 | (HITM if sharing else 0))
        recording.sample(loads, 7, add, access=access, exact=True, tid=8 + turn % 2)
    report = memory(import_recording(recording.write(tmp_path / "a.data")), "--function", "hit")
    assert [line["sharing"] for line in report["cache_lines"]] == [sharing] * bool(sharing)
    assert counts(report["fields"]) == {"Slot.hits": (10, 1000)}
    assert counts(report["lines"][0]["levels"]) == {"another core" if sharing else "L3": (10, 1000)}
    if sharing == "false":
        assert counts(report["variables"]) == {"slots": (10, 1000)}
        fields = counts(report["cache_lines"][0]["fields"])
        assert fields == {"slots[0].hits": (5, 500), "slots[1].hits": (5, 500)}


@on_x86
@pytest.mark.parametrize("recorder", ["perf", "own"])
def test_page_faults_show_what_was_first_touched_where(directory, tmp_path, recorder):
    command = [built(directory, "touches.c"), tmp_path / "pages"]
    command[1].write_bytes(bytes(8 * 4096))
    database = tmp_path / "a.db"
    if recorder == "own":
        require_recording()
        again = ["sh", "-c", 'for _ in $(seq 20); do "$@"; done', "sh", *command]
        stackview("record", "-e", "page-faults", "--frequency", 20000, "-o", database, "--", *again)
    else:
        options = {
            "mode": "fp",
            "event": "page-faults:u",
            "rate": None,
            "perf": ("-N", "-d", "-c", "1"),
        }
        import_recording(record(tmp_path / "a.data", *command, **options))
        script = run("perf", "script", "-G", "-i", tmp_path / "a.data", "-F", "addr").stdout
        stored = query(database, "SELECT printf('%x', address) FROM sample")
        assert sorted(address for (address,) in stored) == sorted(script.split())
    report = memory(database)
    touched = {
        (row["name"], site["function"]): site["total"]["samples"]
        for row in report["mappings"] + report["variables"]
        for site in row["sites"]
        if (site["function"] or "").startswith("touch_")
    }
    wanted = {
        ("ledger", "touch_global"): 10,
        ("file", "touch_global"): 10,
        ("heap", "touch_heap"): 20,
        ("anonymous", "touch_anonymous"): 30,
        ("stack", "touch_stack"): 40,
        ("file", "touch_file"): 5,
    }
    assert not report["estimated"] and touched and set(touched) <= set(wanted)
    assert touched == wanted or recorder == "own"  # which samples by frequency


@on_x86
@pytest.mark.parametrize(
    "source, mode, fields",
    [
        ("sharing.c", "near", ["Near.produced", "Near.consumed"]),
        ("sharing.c", "global", ["slots[0].hits", "slots[1].hits"]),
        ("sharing.rs", "near", ["Near.produced", "Near.consumed"]),
        ("sharing.rs", "global", ["GLOBAL.produced", "GLOBAL.consumed"]),
        ("sharing.rs", "scoped", ["near.produced", "near.consumed"]),
    ],
)
def test_neighbouring_fields_are_false_sharing(directory, source, mode, fields):
    database, addresses = recorded(directory, source, mode)
    findings = sharing_findings(database)
    assert list(findings) == ["false-sharing"]
    assert all(field in findings["false-sharing"]["title"] for field in fields)
    line = memory(database)["cache_lines"][0]
    assert line["sharing"] == "false"
    found = [hex(int(line["address"], 16) + field["offset"]) for field in line["fields"]]
    assert found == addresses or source == "sharing.rs"


@on_x86
@pytest.mark.parametrize(
    "source, mode", [("sharing.c", "padded"), ("sharing.c", "relay"), ("sharing.rs", "padded")]
)
def test_padded_fields_and_threads_in_succession_share_nothing(directory, source, mode):
    database, _ = recorded(directory, source, mode)
    assert not sharing_findings(database) and not memory(database)["cache_lines"]


@on_x86
@pytest.mark.parametrize("source", ["sharing.c", "sharing.rs"])
def test_one_atomic_is_true_sharing(directory, source):
    database, _ = recorded(directory, source, "atomic")
    assert list(sharing_findings(database)) == ["true-sharing"]
    assert memory(database)["cache_lines"][0]["sharing"] == "true"


@on_x86
def test_estimated_addresses_are_those_that_the_program_logs(directory):
    database, words = recorded(directory, "addresses.c", "all")
    logged = {(int(tid), int(address, 16)) for tid, address in zip(words[::2], words[1::2])}
    estimated = query(
        database,
        "SELECT tid, address, data_touch.samples FROM data_touch JOIN stack_total ON "
        "stack_total.id = total JOIN thread ON thread.id = thread WHERE line",
    )
    right = sum(samples for tid, address, samples in estimated if (tid, address) in logged)
    assert right >= max(200, 0.95 * sum(samples for _, _, samples in estimated))


@on_x86
def test_copies_keep_the_finding_and_redaction_drops_the_addresses(directory, tmp_path):
    database, _ = recorded(directory, "sharing.c", "global")
    stackview("merge", database, database, "-o", tmp_path / "both.db")
    assert [line["sharing"] for line in memory(tmp_path / "both.db")["cache_lines"]] == [
        "false"
    ] * 2
    stackview("share", database, "--redact", "-o", tmp_path / "b.db")
    assert query(tmp_path / "b.db", "SELECT name FROM pragma_table_info('data_touch')")
    assert [line["address"] for line in memory(tmp_path / "b.db")["cache_lines"]] == [None]
    assert "false-sharing" in sharing_findings(tmp_path / "b.db")


@on_x86
def test_the_browser_leads_from_the_finding_to_the_source(directory):
    with Terminal(recorded(directory, "sharing.c", "global")[0]) as terminal:
        assert "False sharing of slots[0].hits and slots[1].hits" in terminal.text()
        terminal.press("0", ENTER)
        assert "Memory]" in terminal.text() and "(estimated)" in terminal.text()
        assert "slots[" in terminal.cursor_line()
        terminal.press(ENTER)
        assert "atomic_fetch_add" in terminal.text()
