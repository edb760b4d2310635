"""A DWARF-mode recording from aarch64 unwinds on any machine."""

import re
import struct

from harness import compile_program, folded, run
from perf_writer import ARM64_FP, ARM64_LR, ARM64_PC, ARM64_SP, Recording

SOURCE = """
#define KEPT __attribute__((noipa))
volatile int sink;
KEPT void leaf(void) { sink++; }
KEPT void middle(void) { leaf(); sink++; }
KEPT void outer(void) { middle(); sink++; }
void _start(void) { __asm__(".cfi_undefined x30"); outer(); sink++; }
"""
BUILD_ID = "ab" * 20
STACK = 0x7FFF0000
SIGNATURE = 0x2A << 48


def test_aarch64_unwinds_from_the_link_register_through_signed_return_addresses(tmp_path):
    (tmp_path / "a.c").write_text(SOURCE)
    flags = ["-O2", "-g", "-static", "-nostdlib", "-mbranch-protection=pac-ret"]
    flags.append(f"-Wl,--build-id=0x{BUILD_ID}")
    program = compile_program("aarch64-linux-gnu-gcc", tmp_path / "a.c", tmp_path / "a", *flags)
    listing = run("aarch64-linux-gnu-objdump", "-d", program).stdout
    assert listing.count("stp\tx29, x30, [sp, #-16]!") == 3
    calls = re.findall(r"(\w+):\t\w+ \tbl\t(\w+) <(\w+)>", listing)
    after = {callee: int(call, 16) + 4 for call, _, callee in calls}
    leaf = next(int(target, 16) for _, target, callee in calls if callee == "leaf")

    recording = Recording(architecture="aarch64")
    event = recording.event(stack_size=64)
    recording.comm(1, "a")
    recording.map_binary(1, program, build_id=BUILD_ID)
    frames = [STACK + 16, after["middle"] | SIGNATURE, STACK + 32, after["outer"] | SIGNATURE, 0, 0]
    registers = {ARM64_PC: leaf, ARM64_SP: STACK, ARM64_FP: STACK, ARM64_LR: after["leaf"]}
    recording.sample(event, 1, ip=leaf, registers=registers, stack=struct.pack("<6Q", *frames))
    stacks = folded(recording.write(tmp_path / "a.data"))
    assert stacks == {("a", "_start", "outer", "middle", "leaf"): 1}
