"""Costs by kind and the summary, on programs with one planted mistake each."""

import collections
import ctypes.util
import os
import platform
import re
import shutil

import pytest
from harness import (
    PROGRAMS,
    compile_program,
    import_recording,
    perf_stacks,
    record,
    run,
    stackview,
    stackview_json,
    unavailable,
)
from terminal import BACKSPACE, DOWN, ENTER, Terminal

MISTAKES = {
    "scratch.c": "allocation",
    "shift.c": "copying",
    "keys.c": "formatting",
    "bytes.c": "system-calls",
    "fresh.c": "page-faults",
    "debug.c": "unoptimised-build",
    "dot.c": "scalar-loop",
    "throws.cpp": "exceptions",
    "grows.cpp": "growing-vector",
    "shares.cpp": "refcounting",
    "sip.rs": "siphash",
    "clones.rs": "copying",
    "locks.rs": "locking",
}
IN_THE_KERNEL = ("system-calls", "page-faults")
COMPILERS = {"c": "gcc", "cpp": "g++", "rs": "rustc"}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("mistakes")


def build(directory, source, level):
    program = directory / f"{source.split('.')[0]}-O{level}"
    compiler = COMPILERS[source.split(".")[1]]
    flag = f"-Copt-level={level}" if compiler == "rustc" else f"-O{level}"
    if not program.exists():
        compile_program(compiler, PROGRAMS / "mistakes" / source, program, flag, "-g")
    return program


def recorded(directory, source, repaired=False):
    """The database of one run; the recording lies beside it."""
    name = directory / f"{source.split('.')[0]}-{'repaired' if repaired else 'planted'}.data"
    if name.with_suffix(".db").exists():
        return name.with_suffix(".db")
    needs_kernel = MISTAKES[source] in IN_THE_KERNEL
    if needs_kernel and os.geteuid() != 0:
        pytest.skip("only root may sample the kernel")
    program = build(directory, source, 0 if source == "debug.c" and not repaired else 2)
    event = "cpu-clock" if needs_kernel else "cpu-clock:u"
    return import_recording(record(name, program, *["repaired"] * repaired, event=event))


def marked_lines(source):
    lines = (PROGRAMS / "mistakes" / source).read_text().splitlines()
    return [at for at, line in enumerate(lines, 1) if re.search(r"(//|/\*) mistake", line)]


def report(database, view, *options):
    return stackview_json("report", database, "--view", view, "--format", "json", *options)


def shares(database, *options):
    rows = report(database, "costs", "--min-percent", "0", *options)["rows"]
    return collections.Counter({row["name"]: row["total"]["percent"] for row in rows})


@pytest.mark.parametrize("source", MISTAKES)
def test_a_planted_mistake_is_the_first_finding_and_its_repair_removes_it(directory, source):
    first = report(recorded(directory, source), "summary")["findings"][0]
    assert first["kind"] == MISTAKES[source]
    assert first["file"].endswith(source) and first["line"] in marked_lines(source)

    repaired = report(recorded(directory, source, repaired=True), "summary")
    assert repaired["total"]["samples"] > 100
    assert MISTAKES[source] not in [finding["kind"] for finding in repaired["findings"]]


# In order of precedence, over perf's own names for the frames of one stack.
COUNTED = {
    "exceptions": r"^(__cxa_(throw|\w+_exception|\w+_catch)|_Unwind_R\w+)",
    "page-faults": r"^asm_exc_page_fault|^do_page_fault",
    "allocation": r"^(__GI_)?(__libc_)?(malloc2?|c?free|realloc)\b|^_int_free_chunk"
    r"|^operator (new|delete)"
    r"|_M_realloc_(insert|append)|allocator.*::(de)?allocate|^alloc::alloc::|__rust_(de)?alloc$",
    "system-calls": r"^entry_SYSCALL|^el0_svc|^(__GI_)?(__libc_|__)?(read|mmap|munmap)(64)?\b",
    "formatting": r"printf",
    "locking": r"Mutex>?::(un)?lock|Mutex<\w+>>?::lock|MutexGuard<\w+> as .*Drop",
    "refcounting": r"_Sp_counted_base|__shared_count|shared_ptr<.*>::(__)?shared_ptr",
    "hashing": r"^<?hashbrown::|core::hash::",
    "copying": r"^(__)?mem(cpy|move)|Clone>::clone",
    "dropping": r"drop_in_place|drop_glue|::~",
}


def count_with_perf(recording):
    """Percentages by kind. perf gives the addresses and names, and addr2line what is inlined."""
    stacks = [[(f"{at:x}", name, dso) for dso, at, name in each] for each in perf_stacks(recording)]
    program = next(dso for stack in stacks for _, _, dso in stack if re.search(r"-O\d$", dso))
    addresses = sorted({at for stack in stacks for at, _, dso in stack if dso == program})
    inlined = {}
    bias = file_offset_to_address(program)
    answer = run("addr2line", "-aifCe", program, *(hex(int(at, 16) + bias) for at in addresses))
    for at, block in zip(addresses, re.split(r"^0x\w+\n", answer.stdout, flags=re.M)[1:]):
        inlined[at, program] = block.splitlines()[::2]
    stubs = run("objdump", "-dC", "-j", ".plt", program).stdout
    for start, name in re.findall(r"^(\w+) <(.*)@plt>:", stubs, re.M):
        inlined |= {(f"{int(start, 16) - bias + at:x}", program): [name] for at in range(16)}
    called = {}  # for a library's function that jumps on to code without a name
    code = run("objdump", "-dC", "--no-show-raw-insn", program).stdout
    for start, name in re.findall(r"^ +(\w+):\s+call +\w+ <(.*)@plt>", code, re.M):
        called |= {(f"{int(start, 16) - bias + at:x}", program): name for at in range(1, 6)}
    counts = collections.Counter()
    for stack in stacks:
        names = [n for at, name, dso in stack for n in inlined.get((at, dso), [name])]
        for (_, callee, _), (at, _, dso) in zip(stack, stack[1:]):
            names += [called.get((at, dso), "")] * (callee == "[unknown]")
        for kind, pattern in COUNTED.items():
            if any(re.search(pattern, name) for name in names):
                counts[kind] += 100 / len(stacks)
                break
    return counts


def file_offset_to_address(program):
    code = re.search(r"LOAD +(\w+) (\w+) .* R E ", run("readelf", "-lW", program).stdout)
    return int(code[2], 16) - int(code[1], 16)


@pytest.mark.parametrize("source", [s for s in MISTAKES if s not in ("debug.c", "dot.c")])
def test_shares_agree_with_a_count_over_perfs_stacks(directory, source):
    database = recorded(directory, source)
    ours = shares(database, "--stacks", "recorded")  # perf puts no tail calls back
    counted = count_with_perf(database.with_suffix(".data"))
    assert sum(counted.values()) > 25
    for kind in ours | counted:
        assert ours[kind] == pytest.approx(counted[kind], abs=1), kind


@pytest.mark.parametrize("library", ["jemalloc", "mimalloc", "tcmalloc_minimal"])
def test_other_allocators_count_as_allocation(directory, library):
    if not (file := ctypes.util.find_library(library)):
        unavailable(f"lib{library} is not installed")
    program = build(directory, "scratch.c", 2)
    recording = record(directory / f"{library}.data", "env", f"LD_PRELOAD={file}", program)
    modules = run("perf", "script", "-G", "-F", "ip,dso", "-i", recording).stdout.splitlines()
    inside = 100 * sum(library in line for line in modules) / len(modules)
    row = report(import_recording(recording), "costs")["rows"][0]
    assert row["name"] == "allocation" and row["total"]["percent"] >= inside - 1 > 30
    assert row["sites"][0]["line"] in marked_lines("scratch.c")


@pytest.mark.parametrize("source", ["scratch.c", "shift.c", "keys.c"])
def test_libc_needs_no_debug_package(directory, source):
    """A copy with another build ID has none."""
    home = directory / "bare"
    program = build(directory, source, 2)
    if not home.exists():
        home.mkdir()
        libc = re.search(r"libc\.so\.6 => (\S+)", run("ldd", program).stdout)[1]
        note = re.search(r"Build ID: (\w+)", run("readelf", "-n", libc).stdout)[1]
        shutil.copy(libc, home)
        copy = home / "libc.so.6"
        image = copy.read_bytes().replace(bytes.fromhex(note), bytes(range(20)))
        copy.write_bytes(image.replace(note[2:].encode(), b"0" * len(note[2:])))
    command = ["env", f"LD_LIBRARY_PATH={home}", program]
    database = import_recording(record(home / f"{program.name}.data", *command))
    modules = stackview_json("info", database, "--json")["modules"]
    assert [each["symbols"] for each in modules if str(home) in each["path"]] == ["exported"]
    (finding,) = report(database, "summary")["findings"]
    assert finding["kind"] == MISTAKES[source] and finding["percent"] > 70
    assert finding["line"] in marked_lines(source)


def test_how_the_tree_is_shown_changes_no_cost(directory):
    database = recorded(directory, "grows.cpp")
    rows = report(database, "costs")["rows"]
    for options in (["--library", "fold"], ["--inline", "off"], ["--hide", "vector|new"]):
        assert report(database, "costs", *options)["rows"] == rows
    assert "allocation" not in shares(database, "--drop", "planted", "--focus", "^main$")


STACKS = """\
app;main;load;std::vector<int>::~vector();operator delete(void*);_int_free 300
app;main;load;realloc;memcpy 100
app;main;load;malloc;pthread_mutex_lock 100
app;main;show;printf;memcpy 150
app;main;show;std::vector<app::Row>::~vector();app::Row::flush() 50
app;main;show;Row::Row(Row const&);malloc 100
app;main;show;Row::Row(Row const&) 20
app;main;show;Row::Row(Text const&) 80
app;main;read 100
"""


def test_a_sample_has_one_kind_and_the_nearest_caller_of_the_users(tmp_path):
    (tmp_path / "a.folded").write_text(STACKS)
    costs = report(tmp_path / "a.folded", "costs")
    sites = {
        row["name"]: [(site["name"], site["total"]["samples"]) for site in row["sites"]]
        for row in costs["rows"]
    }
    assert list(sites.items()) == [
        ("allocation", [("load", 500), ("show", 100)]),
        ("formatting", [("show", 150)]),
        ("copying", [("show", 20)]),
    ]
    assert costs["other"]["samples"] == 230
    findings = report(tmp_path / "a.folded", "summary")["findings"]
    assert [(each["kind"], each["percent"]) for each in findings] == [
        ("allocation", 40),
        ("formatting", 15),
        ("copying", 12),
        ("growing-vector", 10),
    ]
    for form in ("text", "markdown"):
        for view, words in (("summary", "40.0%  Allocation in load"), ("costs", "60.0%")):
            printed = stackview("report", tmp_path / "a.folded", "--view", view, "--format", form)
            assert words in printed.stdout


def findings_of(tmp_path, stacks):
    (tmp_path / "a.folded").write_text(stacks)
    return {each["kind"]: each for each in report(tmp_path / "a.folded", "summary")["findings"]}


def test_a_new_block_from_realloc_is_no_growing_vector(tmp_path):
    found = findings_of(
        tmp_path,
        "app;main;l_alloc;realloc;malloc;_int_malloc 300\n"
        "app;main;grow;realloc;_int_realloc;_int_malloc 200\n"
        "app;main;fill;std::vector<int>::_M_realloc_insert();operator new(size_t);malloc 100\n"
        "app;main 400\n",
    )
    assert (found["allocation"]["percent"], found["growing-vector"]["percent"]) == (30, 30)


def test_one_callee_is_not_given_the_cost_of_the_others(tmp_path):
    stacks = "app;main;load;malloc 300\napp;main;load;free 200\napp;main 500\n"
    evidence = findings_of(tmp_path, stacks)["allocation"]["evidence"]
    assert "50.0% in load (malloc and others)" in evidence


def test_a_few_samples_prove_nothing(tmp_path):
    (tmp_path / "a.folded").write_text("app;main;malloc 5\n")
    assert "too few" in stackview("report", tmp_path / "a.folded", "--view", "summary").stdout


def test_a_program_without_debug_info_is_told_how_to_get_it(directory):
    source = PROGRAMS / "mistakes" / "debug.c"
    program = compile_program("gcc", source, directory / "plain", "-O2")
    database = import_recording(record(directory / "plain.data", program))
    (finding,) = report(database, "summary")["findings"]
    assert finding["kind"] == "missing-debug-info" and finding["module"] == str(program)
    assert "-g" in finding["advice"]


def test_nobody_is_told_to_rebuild_a_compiler(directory):
    home = directory / ".rustup" / "toolchains" / "stable" / "bin"
    home.mkdir(parents=True)
    program = compile_program("gcc", PROGRAMS / "mistakes" / "scratch.c", home / "rustc", "-O2")
    recording = record(directory / "toolchain.data", program)
    said = stackview("import", recording, "-o", directory / "toolchain.db").stderr
    assert "build with" not in said + stackview("info", directory / "toolchain.db").stdout
    assert shares(directory / "toolchain.db")["allocation"] > 50
    assert report(directory / "toolchain.db", "summary")["findings"] == []


GENERATOR = r"""
#include <string.h>
#include <sys/mman.h>
int main(void)
{
    /* push rbp; ebp = 1; count down from 2^28; pop rbp; ret */
    static const char code[] = "\x55\xbd\1\0\0\0\xb9\0\0\0\x10\xff\xc9\x75\xfc\x5d\xc3";
    void *page = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(void))memcpy(page, code, sizeof code))();
}
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the generated code is x86-64's")
def test_a_native_program_gets_no_java_flags(directory):
    (directory / "generator.c").write_text(GENERATOR)
    program = compile_program("gcc", directory / "generator.c", directory / "generator", "-g")
    database = import_recording(record(directory / "generator.data", program))
    said = stackview("info", database).stdout + stackview("check", database, status=None).stdout
    assert "[truncated]" in said and "no perf map" in said
    assert "java" not in said and "node" not in said


@pytest.mark.parametrize("source", ["grows.cpp", "locks.rs"])
def test_an_unoptimised_build_comes_before_what_it_makes_slow(directory, source):
    recording = record(directory / f"{source}-O0.data", build(directory, source, 0))
    first = report(import_recording(recording), "summary")["findings"][0]
    assert first["kind"] == "unoptimised-build"
    assert ("--release" if source.endswith(".rs") else "-O2") in first["advice"]


@pytest.mark.parametrize("arguments", [[], ["loops"]])
def test_what_only_looks_like_a_mistake_is_no_finding(directory, arguments):
    program = build(directory, "lookalikes.c", 2)
    recording = record(directory / f"lookalikes{len(arguments)}.data", program, *arguments)
    summary = report(import_recording(recording), "summary")
    assert summary["total"]["samples"] > 100 and summary["findings"] == []


def test_unseen_kernel_time_is_ranked_against_what_was_seen(directory, tmp_path):
    """Allocation is nearly all of the 33% that was seen, so 67% comes before it, and 20% after."""
    for percent, order in ((67, [0, 1]), (20, [1, 0])):
        database = shutil.copy(recorded(directory, "scratch.c"), tmp_path / f"{percent}.db")
        row = f"(SELECT count(*) + 1 FROM warning), 1, 0, '{percent}% in the kernel, not seen', ''"
        run("sqlite3", database, f"INSERT INTO warning VALUES ({row})")
        findings = report(database, "summary")["findings"]
        assert [findings[at]["kind"] for at in order] == ["unseen-kernel", "allocation"]
        assert findings[order[0]]["percent"] == percent


def test_the_first_screen_names_the_mistake_and_enter_leads_to_its_source(directory):
    (line,) = marked_lines("keys.c")
    with Terminal(recorded(directory, "keys.c")) as terminal:
        assert re.match(rf" Formatting \(\d+%\) in planted, keys.c:{line} ", terminal.lines()[2])
        assert "7 Costs" in terminal.lines()[1]
        terminal.press("0")
        assert "Formatting" in terminal.cursor_line() and "Build text only" in terminal.text()
        terminal.press(ENTER)
        assert "[7 Costs]" in terminal.text() and f"keys.c:{line}" in terminal.cursor_line()
        terminal.press(ENTER)
        assert "snprintf" in terminal.cursor_line() and "snprintf(key" in terminal.text()
        terminal.press(BACKSPACE)
        assert f"keys.c:{line}" in terminal.cursor_line()
        terminal.press(BACKSPACE)
        assert "[Summary]" in terminal.text()


def test_findings_and_costs_follow_the_filters(tmp_path):
    (tmp_path / "a.folded").write_text(STACKS)
    with Terminal(tmp_path / "a.folded") as terminal:
        assert "Allocation (40%) in load" in terminal.lines()[2]
        assert "Timeline" not in terminal.lines()[1]
        terminal.press("7", DOWN)
        assert "50.0%" in terminal.cursor_line() and "load" in terminal.cursor_line()
        terminal.press("X", "1")
        assert "Formatting (15%) in show" in terminal.text()


@pytest.mark.parametrize("width", [80, 60, 30])
def test_every_tab_fits_beside_a_visited_view(directory, width):
    database = recorded(directory, "keys.c")
    with Terminal(database, "--view", "summary", size=(width, 24), ready="Finding") as terminal:
        assert re.match(r"1.* 2.* 3.* 4.* 5.* 6.* 7.* \[Summary\]", terminal.lines()[1].strip())
