"""A DWARF-mode recording from aarch64 unwinds on any machine."""

import re
import struct

import pytest
from harness import compile_program, folded, run, stackview
from perf_writer import ARM64_FP, ARM64_LR, ARM64_PC, ARM64_SP, Recording

SOURCE = """
#define KEPT __attribute__((noipa))
volatile int sink;
KEPT void leaf(void) { sink++; }
KEPT void middle(void) { leaf(); sink++; }
KEPT void outer(void) { middle(); sink++; }
void _start(void) { __asm__(".cfi_undefined x30"); outer(); sink++; }
"""
SVE_SOURCE = """
#include <arm_sve.h>
__attribute__((noipa)) void leaf(svint8_t *vector) { *vector = svdup_s8(1); }
__attribute__((noipa)) void wide(void) { svint8_t vector; leaf(&vector); }
void _start(void) { __asm__(".cfi_undefined x30"); wide(); for (;;) {} }
"""
BUILD_ID = "ab" * 20
STACK = 0x7FFF0000
VECTOR_GRANULES = 46


@pytest.mark.parametrize("address_bits", [39, 48, 52])
def test_aarch64_unwinds_from_the_link_register_through_signed_return_addresses(
    tmp_path, address_bits
):
    base, signature = (1 << address_bits) - (1 << 24), 0x5 << address_bits
    (tmp_path / "a.c").write_text(SOURCE)
    flags = ["-O2", "-g", "-static", "-nostdlib", "-mbranch-protection=pac-ret"]
    flags.append(f"-Wl,--build-id=0x{BUILD_ID}")
    program = compile_program("aarch64-linux-gnu-gcc", tmp_path / "a.c", tmp_path / "a", *flags)
    listing = run("aarch64-linux-gnu-objdump", "-d", program).stdout
    assert listing.count("stp\tx29, x30, [sp, #-16]!") == 3
    calls = re.findall(r"(\w+):\t\w+ \tbl\t(\w+) <(\w+)>", listing)
    after = {callee: base + int(call, 16) + 4 for call, _, callee in calls}
    leaf = next(base + int(target, 16) for _, target, callee in calls if callee == "leaf")

    recording = Recording(architecture="aarch64")
    event = recording.event(stack_size=64)
    recording.comm(1, "a")
    recording.map_binary(1, program, base, build_id=BUILD_ID)
    frames = [STACK + 16, after["middle"] | signature, STACK + 32, after["outer"] | signature, 0, 0]
    registers = {ARM64_PC: leaf, ARM64_SP: STACK, ARM64_FP: STACK, ARM64_LR: after["leaf"]}
    recording.sample(event, 1, ip=leaf, registers=registers, stack=struct.pack("<6Q", *frames))
    stacks = folded(recording.write(tmp_path / "a.data"))
    assert stacks == {("a", "_start", "outer", "middle", "leaf"): 1}


def test_the_size_of_an_sve_frame_follows_the_length_of_vectors(tmp_path):
    (tmp_path / "a.c").write_text(SVE_SOURCE)
    flags = ["-O2", "-static", "-nostdlib", "-march=armv8-a+sve", "-Wl,--build-id"]
    program = compile_program("aarch64-linux-gnu-gcc", tmp_path / "a.c", tmp_path / "a", *flags)
    assert "DW_OP_bregx: 46" in run("readelf", "--debug-dump=frames", program).stdout
    listing = run("aarch64-linux-gnu-objdump", "-d", program).stdout
    assert "addvl\tsp, sp, #-1" in listing and "stp\tx29, x30, [sp]" in listing
    calls = re.findall(r"(\w+):\t\w+ \tbl\t(\w+) <(\w+)>", listing)
    after = {callee: int(call, 16) + 4 for call, _, callee in calls}

    recording = Recording(architecture="aarch64")
    event = recording.event(stack_size=512, registers=1 << VECTOR_GRANULES)
    recording.comm(1, "a")
    recording.map_binary(1, program)
    ip, stack = after["leaf"], struct.pack("<2Q", 0, after["wide"]).ljust(512, b"\0")
    for granules in (2, 8):
        registers = {ARM64_PC: ip, ARM64_SP: STACK, ARM64_FP: STACK, VECTOR_GRANULES: granules}
        recording.sample(event, 1, ip=ip, registers=registers, stack=stack)
    assert folded(recording.write(tmp_path / "a.data")) == {("a", "_start", "wide"): 2}


def test_a_dump_that_cannot_be_unwound_says_why(tmp_path):
    recording = Recording(architecture="aarch64", big_endian=True)
    event = recording.event(stack_size=64)
    recording.sample(event, 1, ip=0x1000, registers={ARM64_PC: 0x1000, ARM64_SP: STACK})
    imported = stackview("import", recording.write(tmp_path / "a.data"), "-o", tmp_path / "a.db")
    assert "big-endian" in imported.stderr and "record with -g" in imported.stderr
