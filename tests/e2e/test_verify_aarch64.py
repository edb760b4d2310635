"""Repairs on aarch64, with a sample at every instruction that qemu sees a program run."""

import re
import struct

import pytest
from harness import PROGRAMS, compile_program, folded, import_recording, run, stackview_json
from perf_writer import ARM64_FP, ARM64_LR, ARM64_PC, ARM64_SP, USER, Recording
from skid import instructions, symbol_range
from test_verify import AMBIGUOUS, CALLS, MISSING, false_edges, own_frames

PID, ROUNDS = 7, 12
COMPILERS = {"gcc": ["aarch64-linux-gnu-gcc"], "clang": ["clang", "--target=aarch64-linux-gnu"]}
REGISTERS = re.compile(r"PC=(\w+).*?X29=(\w+)\s+X30=(\w+)\s+SP=(\w+)", re.DOTALL)
SAVES_FRAME = re.compile(r"stp\s+x29, x30, \[sp(?:, #(-?\d+))?\]")
STORES = re.compile(r"st[pr]\s+(x\d+(?:, x\d+)?), \[sp(?:, #(-?\d+))?\]")
POINTERS = """
volatile int sink;
void leaf(void) { sink++; }
void (*volatile to_leaf)(void) = leaf;
void middle(void) { to_leaf(); sink++; }
void (*volatile to_middle)(void) = middle;
void _start(void) { to_middle(); sink++; }
"""


def trace(program, code, log):
    """(pc, x29, x30, sp) before each instruction of the program's own code."""
    step = "-one-insn-per-tb" if "one-insn" in run("qemu-aarch64", "-h").stdout else "-singlestep"
    span = f"{min(code):#x}..{max(code):#x}"
    options = ["-L", "/usr/aarch64-linux-gnu", step, "-d", "cpu,nochain", "-dfilter", span]
    run("qemu-aarch64", *options, "-D", log, program, ROUNDS)
    return [[int(word, 16) for word in state] for state in REGISTERS.findall(log.read_text())]


def kernel_chains(states, code):
    """What a walk along frame pointers finds at each state, within the program."""
    frames, chains = {}, []
    for pc, frame, link, sp in states:
        chain, at = [pc], frame
        while at in frames and frames[at][1] in code:
            at, address = frames[at]
            chain.append(address)
        chains.append(tuple(chain))
        if saved := SAVES_FRAME.match(code[pc]):
            frames[sp + int(saved[1] or 0)] = frame, link
    return chains


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("with_link", [False, True], ids=["chain alone", "link register"])
def test_every_instruction_is_repaired_to_edges_of_the_source(compiler, with_link, tmp_path):
    command, *target = COMPILERS[compiler]
    flags = [*target, "-O2", "-g", "-fno-omit-frame-pointer", "-no-pie"]
    program = compile_program(command, PROGRAMS / "known_calls.c", tmp_path / "known", *flags)
    code = instructions(program, range(1 << 32))
    in_main = symbol_range(program, "^main$")
    states = trace(program, code, tmp_path / "log")
    while states[-1][0] not in in_main:
        states.pop()

    recording = Recording(architecture="aarch64")
    event = recording.event("cycles:u", chain=True, registers=with_link << ARM64_LR)
    recording.comm(PID, "known")
    recording.map_binary(PID, program)
    for chain, (_, _, link, _) in zip(kernel_chains(states, code), states):
        if chain[-1] in in_main:
            recording.sample(event, PID, chain[0], chain=[USER, *chain], registers={ARM64_LR: link})
    recording.write(tmp_path / "known.data")
    database = import_recording(tmp_path / "known.data", "--binary", program)

    stacks = folded(database)
    assert sum(stacks.values()) > 2000
    assert [stack for stack in stacks if false_edges(stack, CALLS)] == []
    frames = [own_frames(stack) for stack in stacks]
    assert {a for names in frames for a, b in zip(names, names[1:]) if b == MISSING} <= AMBIGUOUS
    assert stackview_json("check", database, "--json")["doubtful"] == 0


def stack_dumps(states, code, size=512):
    """The stack at each state, as far as frame pointers and return addresses were stored there."""
    memory = {}
    for pc, frame, link, sp in states:
        yield struct.pack(f"<{size // 8}Q", *(memory.get(sp + at, 1) for at in range(0, size, 8)))
        if stored := STORES.match(code[pc]):
            for at, name in enumerate(stored[1].split(", ")):
                memory[sp + int(stored[2] or 0) + 8 * at] = {"x29": frame, "x30": link}.get(name, 1)


def test_frames_read_from_instructions_are_those_of_the_compilers_rules(tmp_path):
    flags = ["-O2", "-fomit-frame-pointer", "-no-pie", "-Wl,--build-id"]
    program = compile_program(*COMPILERS["gcc"], PROGRAMS / "known_calls.c", tmp_path / "a", *flags)
    bare = tmp_path / "bare"
    run("aarch64-linux-gnu-objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", program, bare)
    code, in_main = instructions(program, range(1 << 32)), symbol_range(program, "^main$")
    states = trace(program, code, tmp_path / "log")
    within = [at for at, state in enumerate(states) if state[0] in in_main]
    states = states[within[0] : within[-1]]

    results = []
    for binary in (program, bare):
        recording = Recording(architecture="aarch64")
        event = recording.event(stack_size=512)
        recording.comm(PID, "a")
        recording.map_binary(PID, binary)
        for state, stack in zip(states, stack_dumps(states, code)):
            registers = dict(zip((ARM64_PC, ARM64_FP, ARM64_LR, ARM64_SP), state))
            recording.sample(event, PID, state[0], registers=registers, stack=stack)
        results.append(folded(recording.write(binary.with_suffix(".data")), "--stacks", "recorded"))
    assert sum(count for stack, count in results[0].items() if stack[1] == "main") > 2000
    assert results[1] == results[0]


def test_the_link_register_names_the_caller_of_a_leaf_below_a_pointer(tmp_path):
    (tmp_path / "a.c").write_text(POINTERS)
    flags = ["-O2", "-static", "-nostdlib", "-Wl,--build-id"]
    program = compile_program(*COMPILERS["gcc"], tmp_path / "a.c", tmp_path / "a", *flags)
    in_middle, in_start = (
        next(at + 4 for at, text in instructions(program, span).items() if "blr" in text)
        for span in (symbol_range(program, "^middle$"), symbol_range(program, "^_start$"))
    )
    leaf = symbol_range(program, "^leaf$").start
    recording = Recording(architecture="aarch64")
    event = recording.event(chain=True, registers=1 << ARM64_LR)
    recording.comm(PID, "a")
    recording.map_binary(PID, program)
    for ip in (leaf, in_middle):
        registers = {ARM64_LR: in_middle | 0x2A << 48}
        recording.sample(event, PID, ip, chain=[USER, ip, in_start], registers=registers)
    assert folded(recording.write(tmp_path / "a.data")) == {
        ("a", "_start", "middle", "leaf"): 1,
        ("a", "_start", "middle"): 1,
    }
