"""Stacks that do not simply run by rules from a leaf to the entry point of a thread."""

import os
import platform
import re
import struct

import pytest
from harness import (
    PROGRAMS,
    compile_program,
    folded,
    import_recording,
    record,
    run,
    stackview,
    stackview_json,
    unavailable,
)
from perf_writer import USER, USER_DEFERRED, X86_IP, X86_SP, Recording
from single_step import RETURN, found_stacks
from skid import instructions, symbol_range
from test_mappings import ARENA, PAGE, load, move
from test_unwind_rules import SOURCE

TRUNCATED = "[truncated]"


@pytest.fixture(autouse=True)
def on_x86_64():
    if platform.machine() != "x86_64":
        unavailable("the programs are written for x86-64")


def above_spin(recording):
    stacks = {stack[1:-1] for stack in folded(recording, "--inline", "off") if stack[-1] == "spin"}
    assert stacks
    return stacks


@pytest.mark.parametrize(
    "how, mode, root",
    [
        ("makecontext", "dwarf", ("__start_context",)),
        ("makecontext", "fp", ("__start_context",)),
        ("planted", "dwarf", ("finished",)),
        ("zero", "dwarf", ()),
    ],
)
def test_a_fiber_begins_at_its_entry(tmp_path, how, mode, root):
    flags = ["-O2", "-fno-omit-frame-pointer"]
    program = compile_program("gcc", PROGRAMS / "fibers.c", tmp_path / "a", *flags)
    assert above_spin(record(tmp_path / "a.data", program, how, mode=mode)) == {
        (*root, "entry", "step")
    }


@pytest.mark.parametrize("flags", [["-static"], []], ids=["static", "stripped libc"])
def test_a_thread_of_musl_is_whole(tmp_path, flags):
    program = compile_program("musl-gcc", PROGRAMS / "fibers.c", tmp_path / "a", "-O2", *flags)
    (stack,) = above_spin(record(tmp_path / "a.data", program, "thread"))
    assert len(stack) == 4 and stack[2:] == ("entry", "step") and TRUNCATED not in stack
    assert not flags or stack[:2] == ("__clone", "start")


@pytest.mark.parametrize("flags", ["-O2", "-O0 -fno-asynchronous-unwind-tables"])
def test_a_32_bit_program(tmp_path, flags):
    start = '__asm__(".globl _start; _start: push $1; call main; mov $1, %eax; int $0x80");'
    source = SOURCE if flags == "-O2" else SOURCE.replace("_Alignas(128)", "")
    (tmp_path / "a.c").write_text(source.replace("main", "run") + start.replace("main", "run"))
    options = ["-m32", "-static", "-nostdlib", "-fno-pie", *flags.split()]
    program = compile_program("gcc", tmp_path / "a.c", tmp_path / "a", *options)
    try:
        run(program, status=None)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    assert above_spin(record(tmp_path / "a.data", program)) == {
        ("_start", "run", "aligned", "middle")
    }


@pytest.mark.parametrize("flags", ["", "-s -w"])
def test_go_is_cut_where_it_switches_stacks_and_nowhere_else(tmp_path, flags):
    program = tmp_path / "program"
    environment = os.environ | {"GOCACHE": str(tmp_path.parent / "go"), "CGO_ENABLED": "0"}
    source = PROGRAMS / "switching.go"
    run("go", "build", f"-ldflags={flags}", "-o", program, source, env=environment)
    recording = record(tmp_path / "perf.data", program)
    assert "Record with -g" in stackview("import", recording, "-o", tmp_path / "a.db").stderr
    shape = ["--names", "raw", "--inline", "off", "--stacks", "recorded"]
    stacks = [[name.removesuffix(".abi0") for name in s] for s in folded(tmp_path / "a.db", *shape)]
    assert {s.index("runtime.systemstack") for s in stacks if "runtime.systemstack" in s} == {1}
    # A signal's handler has a stack of its own, and the write barrier may lose the frame pointer.
    odd = re.compile("sigreturn|gcWriteBarrier")
    growing = {tuple(s[2:5]) for s in stacks if "main.grow" in s and not odd.search(str(s))}
    assert growing == {("runtime.main", "main.main", "main.grow")}

    stackview("record", "-o", tmp_path / "b.db", "--", program)
    roots = {stack[1] for stack in folded(tmp_path / "b.db") if "systemstack" in "".join(stack)}
    assert any("goexit" in root for root in roots)


CALLER = "void callee(void); void _start(void) { callee(); } void callee(void) { _start(); }"


@pytest.fixture(scope="module")
def recursing(tmp_path_factory):
    """A program with frame pointers, and the return addresses in its two functions."""
    directory = tmp_path_factory.mktemp("recursing")
    (directory / "a.c").write_text(CALLER.replace("{ callee", '{ asm(".cfi_undefined 16"); callee'))
    flags = ["-static", "-nostdlib", "-Wl,--build-id"]
    program = compile_program("gcc", directory / "a.c", directory / "a", *flags)
    returns = []
    for name in ("^_start$", "^callee$"):
        code = list(instructions(program, symbol_range(program, name)).items())
        returns += [after for (_, text), (after, _) in zip(code, code[1:]) if "call" in text]
    return program, *returns


def started(program, **event):
    recording = Recording()
    event = recording.event(**event)
    recording.comm(7, "a")
    recording.map_binary(7, program)
    return recording, event


@pytest.mark.parametrize(
    "frames, reaches_start, is_deferred, is_cut",
    [
        (127, False, False, True),
        (127, True, False, False),
        (1024, False, False, True),
        (300, True, False, False),
        (127, True, True, False),
        (510, False, True, True),
    ],
)
def test_the_limit_on_frames(tmp_path, recursing, frames, reaches_start, is_deferred, is_cut):
    program, in_start, in_callee = recursing
    recording, event = started(program, chain=True)
    chain = [in_callee] * (frames - 1) + [in_start if reaches_start else in_callee]
    if is_deferred:
        recording.sample(event, 7, in_callee, chain=[USER_DEFERRED, 99])
        recording.deferred_chain(7, 99, chain)
    else:
        recording.sample(event, 7, in_callee, chain=[USER, *chain])
    checked = stackview_json("check", recording.write(tmp_path / "a.data"), "--json")
    cuts = [each["explanation"] for each in checked["findings"] if each["kind"] == "truncated"]
    assert ["perf_event_max_stack" in text for text in cuts] == [True] * is_cut


def unwinding_record(frame_size):
    """Rules for 16 bytes of code, whose frame has this size from their fifth byte on."""
    common = b"\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
    entry = struct.pack("<Iii", 28, -(16 + 32), 16) + bytes([0, 0x44, 0x0E, frame_size])
    frames = b"".join(struct.pack("<I", len(part)) + part for part in (common, entry, b""))
    body = struct.pack("<3Q", len(frames) + 20, 20, 0) + frames + bytes(20)
    return struct.pack("<2IQ", 4, 16 + len(body), 0) + body


def test_rules_of_a_jitdump_belong_to_the_next_code_and_move_with_it(tmp_path, recursing):
    program, in_start, _ = recursing
    records = [
        unwinding_record(32),
        load(1, ARENA, 1, b"with_rules"),
        load(2, ARENA + 32, 2, b"without"),
        move(3, ARENA, ARENA + 64, 1),
    ]
    header = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 0, 0)
    (tmp_path / "jit-7.dump").write_bytes(header + b"".join(records))
    recording, event = started(program, stack_size=64)
    recording.mmap(7, "/there/jit-7.dump", ARENA - PAGE, PAGE)
    recording.mmap(7, "//anon", ARENA, PAGE)
    for offset in (8, 32 + 8, 64 + 8):
        registers = {X86_IP: ARENA + offset, X86_SP: 0x7000}
        stack = struct.pack("<4Q", 1, 2, 3, in_start)
        recording.sample(event, 7, ARENA + offset, registers=registers, stack=stack)
    database = import_recording(recording.write(tmp_path / "a.data"), "--debug-dir", tmp_path)
    assert folded(database) == {("a", "_start", "with_rules"): 2, ("a", TRUNCATED, "without"): 1}


@pytest.mark.parametrize("strip", [[], ["-s"]], ids=["named", "stripped"])
def test_both_threads_are_whole_as_they_leave_clone(tmp_path, strip):
    flags = ["-O2", "-static", "-Wl,--build-id"]
    named = compile_program("gcc", PROGRAMS / "fibers.c", tmp_path / "named", *flags)
    program = compile_program("gcc", PROGRAMS / "fibers.c", tmp_path / "a", *flags, *strip)

    def after(function, mnemonic):
        code = list(instructions(named, symbol_range(named, function)).items())
        return next(at for (_, text), (at, _) in zip(code, code[1:]) if mnemonic in text)

    ip, caller = after("^__clone3$", "syscall"), after("^_start$", "call")
    recording, event = started(program, stack_size=64)
    for result in (1234, 0):
        registers = {0: result, X86_IP: ip, X86_SP: 0x7008}
        recording.sample(event, 7, ip, registers=registers, stack=struct.pack("<Q", caller))
    assert found_stacks(recording.write(tmp_path / "a.data")) == [((RETURN, caller),), ()]
