"""Gives recordings the artefacts that precise hardware events have.

With AMD's IBS, and Intel's PEBS on older kernels, the kernel stores the instruction pointer of the
moment the event fired, beside the other registers and the stack of the later moment when the
interrupt arrived. If the program entered a callee in between, an unwinder puts the early function
on top of the late stack. This works on x86-64 `--call-graph dwarf` recordings of one event.

Otherwise PEBS gives the registers of the event too, but they show its instruction done: see
`retired`.
"""

import dataclasses
import os
import re
import struct
from pathlib import Path

from harness import run

IP, TID, TIME, ADDR, READ, _, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH, _, STACK = (
    1 << bit for bit in range(14)
)
IDENTIFIER = 1 << 16
RECORD_SAMPLE, RECORD_MMAP2 = 9, 10
REGISTER_IP = 8
EXACT_IP = 1 << 14  # in a record's header
SEARCHED_WORDS = 32


def symbol_range(binary, pattern):
    """The addresses of the one function whose symbol matches."""
    rows = [row.split() for row in run("nm", "-S", binary).stdout.splitlines()]
    (row,) = [row for row in rows if len(row) == 4 and re.search(pattern, row[3])]
    return range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))


def instructions(binary, addresses):
    """Each instruction's text by its address, from objdump."""
    bounds = f"--start-address={addresses.start}", f"--stop-address={addresses.stop}"
    tool = "aarch64-linux-gnu-objdump" if Path(binary).read_bytes()[18] == 183 else "objdump"
    listing = run(tool, "-d", "--no-show-raw-insn", *bounds, binary).stdout
    return {int(at, 16): text for at, text in re.findall(r"(?m)^ +([0-9a-f]+):\t(.*)$", listing)}


def records(data):
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        yield at, kind, length
        at += length


def load_address(data, binary):
    """Where a position-independent program's address 0 lies. Its code must be at the same offset
    in the file as in memory, as GNU ld lays it out."""
    name = b"/" + os.path.basename(binary).encode()
    for at, kind, length in records(data):
        if kind == RECORD_MMAP2 and data[at + 72 : at + length].split(b"\0")[0].endswith(name):
            start, _, offset = struct.unpack_from("<QQQ", data, at + 16)
            return start - offset
    raise ValueError(f"{binary} is not in the recording")


def add_skid(source, target, binary, leaf, caller, early_addresses):
    """Copies a recording. Each sample taken at a `leaf` address, just below a return address in
    `caller`, takes the next of `early_addresses` as its instruction pointer, unless that is None.
    Returns the number of samples changed."""
    data = bytearray(Path(source).read_bytes())

    def word(at):
        return struct.unpack_from("<Q", data, at)[0]

    sample_type, mask = word(word(24) + 24), word(word(24) + 80)
    assert sample_type & STACK and not sample_type & (READ | RAW | BRANCH)
    fixed = sample_type & (IDENTIFIER | IP | TID | TIME | ADDR | ID | STREAM_ID | CPU | PERIOD)
    base, changed = load_address(data, binary), 0
    for at, kind, _ in records(data):
        ip_at = at + (16 if sample_type & IDENTIFIER else 8)
        if kind != RECORD_SAMPLE or word(ip_at) - base not in leaf:
            continue
        chain = at + 8 + 8 * fixed.bit_count()
        registers = chain + 8 + 8 * word(chain) + 8
        stack = registers + 8 * mask.bit_count() + 8
        if not any(word(stack + 8 * slot) - base in caller for slot in range(SEARCHED_WORDS)):
            continue
        if (early := next(early_addresses)) is not None:
            changed += 1
            data[at + 5] |= EXACT_IP >> 8
            for place in (ip_at, registers + 8 * REGISTER_IP):
                struct.pack_into("<Q", data, place, base + early)
    Path(target).write_bytes(data)
    return changed


def retired(moments):
    """A precise sample for each but the last of a program's successive moments (single_step.py):
    the address and callers of its own instruction, with the registers and stack of the next."""
    return [
        dataclasses.replace(
            after,
            registers={**after.registers, REGISTER_IP: before.registers[REGISTER_IP]},
            callers=before.callers,
        )
        for before, after in zip(moments, moments[1:])
    ]
