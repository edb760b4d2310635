"""Runs an x86-64 program of our own one instruction at a time, and watches its calls and returns,
so that the true stack is known at every instruction without any unwinding."""

import ctypes
import dataclasses
import os
import platform
import signal
import sqlite3
import struct
import subprocess

from harness import import_recording, unavailable
from perf_writer import X86_IP, X86_SP, Recording

TRACE_ME, SINGLE_STEP, GET_REGISTERS = 0, 9, 12
# perf's number for each word of the kernel's user_regs_struct, up to the stack pointer.
PERF_NUMBERS = [23, 22, 21, 20, 6, 1, 19, 18, 17, 16, 0, 2, 3, 4, 5, None, 8, None, None, 7]
DUMP_SIZE = 4096
RETURN, FIRST_CUT = 1, 3  # kinds of location

libc = ctypes.CDLL(None)
libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


@dataclasses.dataclass
class Moment:
    """Just before an instruction."""

    registers: dict
    stack: bytes
    callers: tuple  # return addresses, outermost first


@dataclasses.dataclass
class Trace:
    moments: list
    mappings: list  # (path, start, size, offset)


def code_mappings(pid):
    with open(f"/proc/{pid}/maps") as maps:
        rows = [line.split() for line in maps]
    bounds = [(row, [int(part, 16) for part in row[0].split("-")]) for row in rows]
    return [
        (row[5], start, end - start, int(row[2], 16))
        for row, (start, end) in bounds
        if "x" in row[1] and len(row) > 5
    ]


def trace(*command, limit=20000, skip=0, dump_size=DUMP_SIZE):
    """The program's moments, until it exits or `limit` are found."""
    if platform.machine() != "x86_64":
        unavailable("stepping is written for x86-64")
    child = subprocess.Popen(command, preexec_fn=lambda: libc.ptrace(TRACE_ME, 0, None, None))
    words, calls, last, result = (ctypes.c_uint64 * 27)(), [], None, Trace([], [])
    try:
        with open(f"/proc/{child.pid}/mem", "rb", buffering=0) as memory:
            for count in range(skip + limit):
                if not os.WIFSTOPPED(os.waitpid(child.pid, 0)[1]):
                    break
                libc.ptrace(GET_REGISTERS, child.pid, None, words)
                registers = dict(zip(PERF_NUMBERS, words))
                ip, sp = registers[X86_IP], registers[X86_SP]
                stack = os.pread(memory.fileno(), dump_size, sp)
                (top,) = struct.unpack_from("<Q", stack)
                calls = [(slot, address) for slot, address in calls if slot >= sp]
                if last and sp == last[X86_SP] - 8 and 1 < top - last[X86_IP] < 9 and ip != top:
                    calls.append((sp, top))
                if not any(0 <= ip - start < size for _, start, size, _ in result.mappings):
                    result.mappings = code_mappings(child.pid)
                if count >= skip:
                    result.moments.append(Moment(registers, stack, tuple(at for _, at in calls)))
                last = registers
                libc.ptrace(SINGLE_STEP, child.pid, None, None)
    finally:
        child.send_signal(signal.SIGKILL)
        child.wait()
    return result


def write_moments(path, mappings, moments, precise=False, dump_size=DUMP_SIZE):
    recording = Recording(host=platform.node(), release=platform.release())
    event = recording.event("cycles:u", stack_size=dump_size, precise=2 * precise)
    recording.comm(1, "traced")
    for mapping in mappings:
        recording.mmap(1, *mapping)
    for moment in moments:
        ip, state = moment.registers[X86_IP], {"registers": moment.registers, "stack": moment.stack}
        recording.sample(event, 1, ip, exact=precise, **state)
    return recording.write(path)


def found_stacks(recording):
    """For each sample, the (kind, address) of the locations above its leaf, outermost first."""
    database = sqlite3.connect(import_recording(recording))
    rows = database.execute(
        "SELECT stack.id, parent, kind, address FROM stack JOIN location ON location.id = location"
    )
    stacks = {None: (), 0: ()}
    for number, parent, kind, address in sorted(rows):
        stacks[number] = stacks[parent] + ((kind, address),)
    leaves = database.execute(
        "SELECT stack FROM sample JOIN stack_total ON stack_total.id = total ORDER BY time"
    )
    return [stacks[leaf][:-1] for (leaf,) in leaves]
