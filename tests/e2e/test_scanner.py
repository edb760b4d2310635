"""The instruction scanner against objdump, over all the code of the C library."""

import glob
import re

import pytest
from harness import PROGRAMS, SOURCE, compile_program, run, unavailable

LIBRARIES = {
    "x86_64": ["/lib/x86_64-linux-gnu/libc.so.6", "/usr/x86_64-linux-gnu/lib/libc.so.6"],
    "aarch64": ["/lib/aarch64-linux-gnu/libc.so.6", "/usr/aarch64-linux-gnu/lib/libc.so.6"],
}
FLOWS = re.compile(
    r"(?:notrack |bnd |repz |addr32 |data16 |rex\.W )*"
    r"(?:(?P<call>call|blr?)|(?P<jump>jmp|br?)|(?P<branch>j[a-z]+|xbegin|b\.\w+|[ct]bn?z)"
    r"|(?P<return>ret)|(?P<stop>ud2|hlt|int3|brk|udf))(?:\s|$)"
)
TARGET = re.compile(r"([0-9a-f]+) <")


def expected_line(address, text):
    flow = FLOWS.match(text)
    target = flow and TARGET.search(text)
    return f"{address} {flow.lastgroup if flow else 'next'} {target[1] if target else 0}"


@pytest.mark.parametrize("architecture", LIBRARIES)
def test_lengths_flows_and_targets_agree(architecture, tmp_path):
    found = [path for pattern in LIBRARIES[architecture] for path in glob.glob(pattern)]
    if not found:
        unavailable(f"there is no C library for {architecture}")
    sources = sorted((SOURCE / "src" / "arch").glob("*/scan.c"))
    scanner = compile_program(
        "gcc", PROGRAMS / "scan_code.c", tmp_path / "scan", f"-I{SOURCE / 'src'}", *sources
    )
    tools = f"{architecture}-linux-gnu-"
    run(tools + "objcopy", "-O", "binary", "-j", ".text", found[0], tmp_path / "text")
    listing = run(tools + "objdump", "-dz", "-j", ".text", "--no-show-raw-insn", found[0]).stdout
    # objdump joins fwait to the x87 instruction after it.
    joined = re.compile(r"f(stcw|stsw|stenv|clex|init|save)\b")
    lines = re.findall(r"(?m)^ +([0-9a-f]+):\t(.*)$", listing)
    expected = [expected_line(*line) for line in lines]
    expected += [f"{int(at, 16) + 1:x} next 0" for at, text in lines if joined.match(text)]

    with open(tmp_path / "text", "rb") as code:
        ours = run(scanner, architecture, f"0x{lines[0][0]}", stdin=code).stdout.splitlines()
    assert len(ours) > 100_000
    assert sorted(set(ours) ^ set(expected))[:10] == []
