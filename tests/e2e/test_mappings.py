"""Code that runs from memory other than a plain mapping of its file, in written recordings."""

import platform
import shutil
import struct

import pytest
import symbols
from harness import compile_program, folded, import_recording
from perf_writer import Recording

ARENA, PROGRAM, LIBRARY = 0x7000_0000_0000, 0x5000_0000_0000, 0x6000_0000_0000
PAGE, SECOND = 4096, 10**9


class Run:
    """One process, whose samples each count for the name that they should bear."""

    def __init__(self, directory):
        self.directory, self.recording = directory, Recording(platform.machine())
        self.event = self.recording.event()
        self.recording.comm(7, "p", is_exec=True)
        self.expected = {}

    def sample(self, name, address, pid=7, **where):
        weight = 2 ** len(self.expected)
        for _ in range(weight):
            self.recording.sample(self.event, pid, address, **where)
        self.expected[len(self.expected)] = name, weight

    def perf_map(self, pid, names):
        lines = (f"{address:x} 10 {name}\n" for address, name in names.items())
        (self.directory / f"perf-{pid}.map").write_text("".join(lines))

    def jitdump(self, opened, *records, flags=0):
        header = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, opened, flags)
        (self.directory / "jit-7.dump").write_bytes(header + b"".join(records))
        self.recording.mmap(7, "/there/jit-7.dump", ARENA - PAGE, PAGE, time=2 * SECOND)

    def check(self, *options):
        written = self.recording.write(self.directory / "perf.data")
        database = import_recording(written, "--debug-dir", self.directory, *options)
        expected = {}
        for name, weight in self.expected.values():
            expected[name] = expected.get(name, 0) + weight
        found = {}
        for stack, count in folded(database, "--names", "raw").items():
            name = None if stack[-1].startswith("[") else stack[-1]
            found[name] = found.get(name, 0) + count
        assert found == expected
        return database


def load(time, address, index, name):
    body = struct.pack("<2I4Q", 7, 7, address, address, 16, index) + name + bytes(17)
    return struct.pack("<2IQ", 0, 16 + len(body), time) + body


def move(time, old, new, index):
    return struct.pack("<2IQ2I5Q", 1, 64, time, 7, 7, new, old, new, 16, index)


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Three functions, each on a page of its own, and their addresses."""
    directory = tmp_path_factory.mktemp("library")
    text = "".join(
        f"__attribute__((aligned(4096))) int {name}(void) {{ return 1; }}" for name in "abc"
    )
    (directory / "l.c").write_text(text)
    flags = ["-shared", "-nostdlib", "-Wl,--build-id"]
    path = compile_program("gcc", directory / "l.c", directory / "l.so", *flags)
    return path, {name: start for name, (start, _) in symbols.functions(path).items()}


def test_a_jitdump_names_each_sample_by_its_time(run):
    start = 500 * SECOND  # the runtime's clock, when the recording's shows 2 s
    run.recording.mmap(7, "//anon", ARENA, PAGE)
    run.jitdump(
        start,
        load(start + 1 * SECOND, ARENA, 1, b"first"),
        load(start + 3 * SECOND, ARENA + 8, 2, b"second"),
        move(start + 5 * SECOND, ARENA + 8, ARENA, 2),
    )
    run.sample("first", ARENA + 9, time=2 * SECOND + 1)
    run.sample("first", ARENA + 9, time=4 * SECOND)
    run.sample("second", ARENA + 9, time=6 * SECOND)
    run.sample("first", ARENA + 1, time=6 * SECOND)
    run.sample("second", ARENA + 1, time=8 * SECOND)
    assert symbols.module(run.check(), ".map")["advice"] in (None, "")


@pytest.mark.parametrize("opened, flags", [(10**15, 0), (SECOND, 1)])
def test_times_that_cannot_be_compared_are_not(run, opened, flags):
    run.recording.mmap(7, "//anon", ARENA, PAGE)
    records = load(SECOND, ARENA, 1, b"first"), load(9 * SECOND, ARENA, 2, b"last")
    run.jitdump(opened, *records, flags=flags)
    run.sample("last", ARENA)
    assert "-k mono" in symbols.module(run.check(), ".map")["advice"]


def test_a_child_runs_its_own_code_and_what_it_inherited(run):
    run.perf_map(7, {ARENA: "inherited", ARENA + 16: "of the parent"})
    run.perf_map(8, {ARENA + 16: "of the child"})
    run.recording.mmap(7, "//anon", ARENA, PAGE)
    run.recording.fork(8, 7)
    run.recording.fork(9, 8)
    run.sample("of the parent", ARENA + 16)
    run.sample("of the child", ARENA + 16, pid=8)
    run.sample("of the child", ARENA + 16, pid=9)
    run.sample("inherited", ARENA, pid=9)
    run.check()


def test_generated_code_in_any_kind_of_memory(run, library):
    paths = ["/memfd:jit (deleted)", "/dev/shm/code", "/tmp/ffiAb12 (deleted)", "[heap]", None]
    names = {ARENA + at * PAGE: f"code {at}" for at in range(len(paths))}
    run.perf_map(7, names | {LIBRARY: "in a static buffer"})
    for (address, name), path in zip(names.items(), paths):
        if path:  # mremap is not reported
            run.recording.mmap(7, path, address, PAGE)
        run.sample(name, address)
    identity = symbols.build_id(library[0])
    run.recording.mmap(7, library[0], LIBRARY, PAGE, 4 * PAGE, identity, protection=7)
    run.sample("in a static buffer", LIBRARY)
    run.check()


@pytest.mark.parametrize(
    "copy", ["//anon", "/anon_hugepage (deleted)", "/dev/hugepages/libhugetlbfs.tmp.a1 (deleted)"]
)
def test_text_copied_to_other_memory_keeps_its_names(run, library, copy):
    path, starts = library
    for base in PROGRAM, LIBRARY:
        run.recording.map_binary(7, path, base)
    for base, name in (PROGRAM, "a"), (LIBRARY, "c"):
        run.recording.mmap(7, copy, base + starts[name], PAGE)
        run.sample(name, base + starts[name])
    run.check()


def test_text_copied_before_the_recording_began(run, library):
    path, starts = library
    identity = symbols.build_id(path)
    run.recording.mmap(8, "//anon", PROGRAM + starts["a"], PAGE, time=0)
    run.recording.mmap(8, path, PROGRAM + starts["b"], PAGE, starts["b"], identity, time=0)
    run.recording.mmap(8, "//anon", PROGRAM + starts["c"], 9 * PAGE, time=0)
    for name, start in starts.items():
        run.sample(name, PROGRAM + start, pid=8)
    run.sample(None, PROGRAM + starts["c"] + 8 * PAGE, pid=8)
    run.check()


def test_an_unloaded_library_lends_no_names_to_what_takes_its_place(run, library):
    path, starts = library
    run.recording.mmap(7, "/usr/lib/libc.so.6", PROGRAM, PAGE)
    run.recording.map_binary(7, path, LIBRARY)
    run.sample("b", LIBRARY + starts["b"])
    run.recording.mmap(7, "//anon", LIBRARY + starts["b"], 2 * PAGE)
    run.sample(None, LIBRARY + starts["b"])
    run.check()


def test_mappings_as_perf_inject_rewrites_them(run, library, monkeypatch):
    """With -B. Those that it meets among a kernel sample's callers have the mode of a guest."""

    def as_a_guests():
        record = run.recording.records[-1]
        run.recording.records[-1] = record[:4] + bytes([5]) + record[5:]

    path, starts = library
    text, identity = 0xFFFFFFFF9A000000, "ab" * 20
    cache = run.directory / ".debug/.build-id" / identity[:2] / identity[2:]
    cache.mkdir(parents=True)
    listing = {"_text": text, "schedule": text + 16, "_etext": text + 32}
    (cache / "kallsyms").write_text("".join(f"{at:x} T {name}\n" for name, at in listing.items()))
    monkeypatch.setenv("HOME", str(run.directory))
    run.recording.mmap(7, "[kernel.kallsyms]", text, PAGE, build_id=identity)
    as_a_guests()
    run.sample("schedule", text + 20)
    run.recording.map_binary(7, path, LIBRARY)
    as_a_guests()
    run.sample("a", LIBRARY + starts["a"])
    run.recording.mmap(7, "/a/real/guests", LIBRARY + starts["b"], PAGE)
    as_a_guests()
    run.sample("b", LIBRARY + starts["b"])
    run.perf_map(7, {ARENA: "generated"})
    run.recording.mmap(7, "/tmp/perf-7.map", ARENA, PAGE)
    run.sample("generated", ARENA)
    run.recording.mmap(7, "/tmp/perf-vdso.so-Ab12Cd", PROGRAM, PAGE)
    run.sample(None, PROGRAM)
    assert symbols.module(run.check(), "vdso]")


def test_a_binary_that_was_loaded_from_a_memfd_is_no_generated_code(run, library):
    path, starts = library
    run.recording.mmap(7, "/memfd:plugin (deleted)", LIBRARY + PAGE, 4 * PAGE, PAGE)
    run.sample("b", LIBRARY + starts["b"])
    run.check("--binary", shutil.copy(path, run.directory / "memfd:plugin"))
