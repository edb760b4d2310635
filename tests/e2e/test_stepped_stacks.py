"""A sample at every instruction of a program, against the calls and returns that it really made."""

import collections
import struct

import pytest
from harness import PROGRAMS, compile_program, folded, run
from single_step import FIRST_CUT, RETURN, found_stacks, trace, write_moments
from skid import retired, symbol_range

NO_RULES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]

# No rules, no frame pointer, a frame that breaks the ABI's alignment, a stack pointer that is
# realigned and kept in memory, computed jumps, and stale return addresses within frames.
ASSEMBLY = r"""
.globl _start
.macro function name
.type \name, @function
\name:
.endm
function _start
    xor %ebp, %ebp
    call odd
    call dispatching
    mov $60, %eax
    xor %edi, %edi
    syscall
    hlt
function odd
    push %rbx
    push %rbp
    call leaf
    sub $16, %rsp
    mov $1, %ebp
    call realigned
    add $16, %rsp
    pop %rbp
    pop %rbx
    ret
function realigned
    mov %rsp, %rax
    push %r12
    sub $64, %rsp
    and $-32, %rsp
    mov %rax, 24(%rsp)
    xor %eax, %eax
    call leaf
    mov 24(%rsp), %rsi
    mov -8(%rsi), %r12
    lea (%rsi), %rsp
    jmp leaf
function dispatching
    push %rbx
    lea 1f(%rip), %rax
    lea 2f(%rip), %rbx
    jmp *%rax
1:  call leaf
    jmp *%rbx
2:  pop %rbx
    ret
.size dispatching, . - dispatching
function leaf
    nop
    ret
"""


def outcomes(tmp_path, traced, precise):
    moments = retired(traced.moments) if precise else traced.moments
    recording = write_moments(tmp_path / "stepped.data", traced.mappings, moments, precise)
    return list(zip(moments, found_stacks(recording), strict=True))


def tally(results, may_skip=False):
    """No frame may be made up, whether the stack is whole or not. Without symbols, the frame
    pointer may be all there is to go by, and it passes over the caller of a frameless function."""
    counts = collections.Counter()
    for moment, stack in results:
        is_cut = bool(stack) and stack[0][0] >= FIRST_CUT
        frames = stack[is_cut:]
        assert len(frames) <= len(moment.callers)
        skips = may_skip and len(frames) == len(moment.callers) - 1 and not is_cut
        for (kind, address), true in zip(reversed(frames), moment.callers[::-1][skips:]):
            assert kind != RETURN or address == true
        counts["whole" if len(frames) == len(moment.callers) and not is_cut else "cut"] += 1
    return counts["whole"] / counts.total()


@pytest.fixture(scope="module", params=["rules", "no rules", "no rules, -O0", "stripped"])
def frames(request, tmp_path_factory):
    """musl itself never has rules."""
    flags = {
        "rules": ["-O2"],
        "no rules": ["-O2", *NO_RULES],
        "no rules, -O0": NO_RULES,
        "stripped": ["-O2", "-s", *NO_RULES],
    }[request.param]
    program = tmp_path_factory.mktemp("frames") / "frames"
    compile_program("musl-gcc", PROGRAMS / "frames.c", program, "-static", *flags)
    return program, trace(program), 0.9 if "-s" in flags else 0.99


@pytest.mark.parametrize("precise", [False, True], ids=["interrupted", "precise"])
def test_stacks_are_true_at_every_instruction(frames, tmp_path, precise):
    _, traced, least = frames
    assert len(traced.moments) > 2000
    assert tally(outcomes(tmp_path, traced, precise), may_skip=least < 0.99) >= least


def test_a_return_to_one_of_several_calls_names_the_function_but_no_call(tmp_path):
    program = compile_program("musl-gcc", PROGRAMS / "frames.c", tmp_path / "a", "-static", "-O2")
    leaf, saving = symbol_range(program, "^leaf$"), symbol_range(program, "^saving$")
    callers = [
        stack[-1]
        for moment, stack in outcomes(tmp_path, trace(program), precise=True)
        if moment.registers[8] == leaf[-1] and moment.callers[-1] in saving
    ]
    assert callers == [(0, saving.start)] * 2


def test_hand_written_assembly(tmp_path):
    (tmp_path / "a.s").write_text(ASSEMBLY)
    program = compile_program("gcc", tmp_path / "a.s", tmp_path / "a", "-static", "-nostdlib")
    assert ".eh_frame" not in run("readelf", "-SW", program).stdout
    assert tally(outcomes(tmp_path, trace(program), precise=False)) == 1


def test_a_return_address_whose_call_leads_elsewhere_is_no_caller(tmp_path):
    (tmp_path / "a.s").write_text(ASSEMBLY)
    program = compile_program("gcc", tmp_path / "a.s", tmp_path / "a", "-static", "-nostdlib")
    traced, function = trace(program), symbol_range(program, "^dispatching$")
    moment = next(each for each in traced.moments if each.registers[8] == function.start + 1)
    stale = next(each.callers[-1] for each in traced.moments if len(each.callers) == 3)
    moment.stack = struct.pack("<2Q", 0, stale) + moment.stack[16:]
    recording = write_moments(tmp_path / "a.data", traced.mappings, [moment])
    assert folded(recording) == {("traced", "[truncated]", "dispatching"): 1}
