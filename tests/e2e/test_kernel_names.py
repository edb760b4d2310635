"""Kernel frames get names only from the build that was recorded."""

import os
import re
from pathlib import Path

import harness
import perf_writer
import pytest
import symbols
from harness import PROGRAMS, compile_program, import_recording, record, run
from perf_writer import KERNEL_PID

BUILD_ID = "ab" * 20
LOADED_AT = 0xFFFFFFFF9A000000
MODULE_AT = 0xFFFFFFFFC0100000


def write(path, addresses, build_id=BUILD_ID, text=LOADED_AT, reference="_text"):
    recording = perf_writer.Recording()
    event = recording.event("cpu-clock")
    recording.mmap(KERNEL_PID, f"[kernel.kallsyms]{reference}", text, 1 << 24, offset=text)
    recording.mmap(KERNEL_PID, "/lib/modules/6.1.0/fast-net.ko", MODULE_AT, 0x2000)
    recording.build_id("[kernel.kallsyms]", build_id, kernel=True)
    recording.comm(100, "program")
    for address in addresses:
        recording.sample(event, 100, ip=address)
    recording.write(path)
    return path


def kernel_names(recording, *options):
    return symbols.names(import_recording(recording, *options), "kallsyms]")


def test_another_machines_kernel_gets_no_names_from_this_one(tmp_path):
    text = 0xFFFFFFFF81000000
    recording = write(tmp_path / "perf.data", range(text, text + 0x100000, 0x4321), text=text)
    assert kernel_names(recording) == {"[unknown]"}


@pytest.mark.parametrize(
    "listed_at, in_module", [(LOADED_AT, "net_poll"), (LOADED_AT - 0x600000, "[unknown]")]
)
def test_cached_kallsyms(tmp_path, monkeypatch, listed_at, in_module):
    """A listing from another boot serves for the kernel, which moves as a whole, but no module."""
    cache = tmp_path / ".debug/.build-id" / BUILD_ID[:2] / BUILD_ID[2:]
    cache.mkdir(parents=True)
    (cache / "kallsyms").write_text(
        f"{listed_at:x} T _text\n{listed_at + 0x100:x} t first\n{listed_at + 0x200:x} T second\n"
        f"{listed_at + 0x300:x} T _etext\n{MODULE_AT:x} t net_poll\t[fast_net]\n"
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    addresses = [LOADED_AT + 0x1FF, LOADED_AT + 0x300, MODULE_AT + 8]
    database = import_recording(write(tmp_path / "perf.data", addresses))
    assert symbols.names(database, "kallsyms]") == {"first", "[unknown]"}
    assert symbols.names(database, "fast-net.ko") == {in_module}


def test_vmlinux(tmp_path):
    """Any ELF file with the reference symbol stands in for a kernel image."""
    image = compile_program("gcc", PROGRAMS / "layers.c", tmp_path / "vmlinux", "-O2", "-g")
    table = symbols.functions(image)
    start, size = table["spin"]
    addresses = [LOADED_AT + at - table["main"][0] for at in range(start, start + size)]
    right = write(tmp_path / "a.data", addresses, symbols.build_id(image), reference="main")
    assert kernel_names(right, "--binary", image) == {"spin", "step", "scramble"}
    wrong = write(tmp_path / "b.data", addresses, reference="main")
    assert kernel_names(wrong, "--binary", image) == {"[unknown]"}


def test_running_kernel(tmp_path):
    listing = Path("/proc/kallsyms")
    if os.geteuid() or not listing.exists():
        pytest.skip("recording the kernel needs root")
    harness.require("dd")
    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=512", "count=100000"]
    recording = record(tmp_path / "perf.data", *command, mode="none", event="cpu-clock:k")
    ours = symbols.chains(import_recording(recording), "kallsyms]")
    script = run("perf", "script", "-i", recording, "-F", "ip,sym").stdout
    start_of = {
        name: start for start, _, name, *_ in map(str.split, listing.read_text().splitlines())
    }
    expected = {int(ip, 16): name for ip, name in re.findall(r"(\w+) (\S+)\n", script)}
    assert ours
    for address, chain in ours.items():
        name, theirs = chain[-1].name, expected[address % 2**64]
        assert name == theirs.split(".")[0] or start_of[name] == start_of[theirs]
