"""Live recordings of processes that change, and of stacks that are hard to follow."""

import re

import pytest
from harness import compile_program, folded, import_recording, record, run, stackview
from inputs import build_situations, ending_in, query

LIBRARY = "void NAME(void) { for (volatile long round = 0; round < 20000000; round++); }"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_situations(tmp_path_factory.mktemp("situations"))


def from_main(stack):
    assert stack[1] == "_start", stack
    return stack[stack.index("main") :]


def test_a_forked_child_has_its_parents_mappings(program, tmp_path):
    stacks = folded(record(tmp_path / "a.data", program, "fork"))
    assert {from_main(stack) for stack in ending_in(stacks, "spin")} == {
        ("main", "in_child", "spin")
    }


def test_an_exec_changes_the_name_and_the_mappings(program, tmp_path):
    stacks = folded(record(tmp_path / "a.data", "sh", "-c", "exec ./prog", cwd=program.parent))
    spinning = ending_in(stacks, "main", "spin")
    assert {stack[:2] for stack in spinning} == {("prog", "_start")}
    assert sum(stacks[stack] for stack in spinning) > sum(stacks.values()) / 2


def test_two_libraries_at_one_address_each_get_their_own_time(program, tmp_path):
    (tmp_path / "library.c").write_text(LIBRARY)
    for name in ("one", "two"):
        flags = ["-O2", "-g", "-shared", "-fPIC", f"-DNAME={name}"]
        compile_program("gcc", tmp_path / "library.c", tmp_path / f"{name}.so", *flags)
    first, second = run(program, "libraries", cwd=tmp_path).stdout.split()
    assert first == second

    database = import_recording(record(tmp_path / "a.data", program, "libraries", cwd=tmp_path))
    names = query(database, "SELECT function FROM samples_over_time ORDER BY seconds")
    order = "".join({"one": "1", "two": "2"}.get(name, "") for (name,) in names)
    assert re.fullmatch("1{5,}2{5,}", order)


def test_samples_in_the_vdso_have_their_callers(program, tmp_path):
    database = import_recording(record(tmp_path / "a.data", program, "vdso"))
    stacks = query(
        database,
        "SELECT w.stack FROM whole_stacks w JOIN stack s ON s.id = stack_id "
        "JOIN location l ON l.id = s.location JOIN module m ON m.id = l.module "
        "WHERE m.path = '[vdso]'",
    )
    assert stacks
    assert all(re.match("_start;.*;main;ask_the_time;", stack) for (stack,) in stacks), stacks


def test_a_signal_at_a_functions_first_instruction_keeps_that_function(program, tmp_path):
    large_dump = ("-N", "--call-graph", "dwarf,32768")
    stacks = folded(record(tmp_path / "a.data", program, "signal", mode="none", perf=large_dump))
    for stack in ending_in(stacks, "spin"):
        main, work, _trampoline, *rest = from_main(stack)
        assert (main, work, *rest) == ("main", "work", "handler", "spin")


def test_stacks_deeper_than_the_dump_are_gathered_and_counted(program, tmp_path):
    recording = record(tmp_path / "a.data", program, "deep")
    summary = stackview("import", recording).stderr
    stacks = folded(tmp_path / "a.db")
    assert ending_in(stacks, "spin") == [("prog", "[truncated]", "large_frame", "spin")]
    cut = sum(count for stack, count in stacks.items() if stack[1] == "[truncated]")
    share = re.search(r"([\d.]+)% of the stacks.*\[truncated\]", summary)
    assert float(share[1]) == pytest.approx(100 * cut / sum(stacks.values()), abs=0.6)
