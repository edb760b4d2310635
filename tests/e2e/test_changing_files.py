"""A file that changes during an import is named, and nothing is made of what it then held."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import perf_writer
import pytest
import symbols
from harness import STACKVIEW, folded, import_recording, run
from sample_programs import sample_program

BASE = 0x7F0000000000
CHANGES = {
    "emptied": lambda path, old: os.truncate(path, 0),
    "halved": lambda path, old: os.truncate(path, len(old) // 2),
    "overwritten": lambda path, old: path.write_bytes(sample_program("cpp").read_bytes()),
    "scrambled": lambda path, old: path.write_bytes(old[::-1]),
}


def start_import(source, database, *options):
    command = [STACKVIEW, "import", source, "-o", database, *options]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)


def wait_until_mapped(process, path):
    """False if the process ended first."""
    deadline = time.monotonic() + 120
    while process.poll() is None:
        if f"{path}\n" in Path(f"/proc/{process.pid}/maps").read_text():
            return True
        assert time.monotonic() < deadline
    return False


def recording_of(program, addresses):
    recording = perf_writer.Recording()
    event = recording.event("cpu-clock")
    recording.map_binary(100, program, BASE, build_id=symbols.build_id(program))
    for address in addresses:
        recording.sample(event, 100, ip=BASE + address)
        recording.finish_round()
    return recording


def import_while(change, program, victim, jobs, fault=None):
    """Holds a piped import back until it has mapped the victim, and that has been changed."""
    recording = recording_of(program, symbols.code_addresses(sample_program("c"), 200))
    stream, database = recording.contents(pipe=True), program.with_name("perf.db")
    with start_import("-", database, "--jobs", jobs) as process:
        process.stdin.write(stream[:-8])
        process.stdin.flush()
        assert wait_until_mapped(process, victim)
        # One job opens the file and then waits for input. With more, the change races the opening.
        while jobs == "1" and ") S " not in Path(f"/proc/{process.pid}/stat").read_text():
            assert process.poll() is None
        change(victim, victim.read_bytes())
        if fault:
            process.send_signal(fault)
        complaint = process.communicate(stream[-8:], timeout=120)[1].decode()
    return process.returncode, complaint, database


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("victim, jobs", [("words", "1"), ("words", "2"), ("words.debug", "2")])
def test_binary_or_debug_file(tmp_path, change, victim, jobs):
    program = shutil.copy(sample_program("c"), tmp_path / "words")
    if victim == "words.debug":
        run("objcopy", "--only-keep-debug", program, tmp_path / victim)
        run("strip", program)
    status, complaint, database = import_while(CHANGES[change], program, tmp_path / victim, jobs)
    assert status == 1 and f"{tmp_path / victim} changed" in complaint
    assert not database.exists()


def test_crash_is_blamed_on_a_file_only_if_that_changed(tmp_path):
    program = shutil.copy(sample_program("c"), tmp_path / "words")
    status, complaint, _ = import_while(lambda *_: None, program, program, "1", signal.SIGSEGV)
    assert status != 0 and "changed" not in complaint
    status, complaint, _ = import_while(CHANGES["scrambled"], program, program, "1", signal.SIGSEGV)
    assert status == 1 and complaint.startswith(f"stackview: {program} changed")


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
@pytest.mark.parametrize("victim", ["words", "words.debug"])
def test_file_that_is_half_copied_when_the_import_starts(tmp_path, victim, kept):
    program = shutil.copy(sample_program("c"), tmp_path / "words")
    recording_of(program, symbols.code_addresses(program, 20)).write(tmp_path / "perf.data")
    if victim == "words.debug":
        run("objcopy", "--only-keep-debug", program, tmp_path / victim)
        run("strip", program)
    os.truncate(tmp_path / victim, int((tmp_path / victim).stat().st_size * kept))
    database = import_recording(tmp_path / "perf.data")
    assert "is cut short" in symbols.module(database, "words")["advice"]


def test_replacing_a_binary_as_installers_do_changes_nothing(tmp_path):
    def replace(path, old):
        shutil.copy(sample_program("cpp"), tmp_path / "new").rename(path)

    program = shutil.copy(sample_program("c"), tmp_path / "words")
    status, complaint, database = import_while(replace, program, program, "1")
    assert status == 0, complaint
    shutil.copy(sample_program("c"), program)
    assert symbols.assert_chains_agree(database, program) > 0


@pytest.mark.parametrize("change", [*CHANGES, "extended"])
def test_recording(tmp_path, change):
    def extend(path, old):
        with path.open("ab") as file:
            file.write(bytes(4096))

    program, path, database = sample_program("c"), tmp_path / "perf.data", tmp_path / "perf.db"
    addresses = symbols.code_addresses(program, 200) * 20
    recording_of(program, addresses).write(path)
    with start_import(path, database) as process:
        if wait_until_mapped(process, program):
            process.send_signal(signal.SIGSTOP)
            CHANGES.get(change, extend)(path, path.read_bytes())
            process.send_signal(signal.SIGCONT)
        complaint = process.communicate(timeout=120)[1].decode()
    # Nothing holds an import of a file back, so it may have read all that it needs.
    if process.returncode == 0 or change == "extended":
        assert sum(folded(database).values()) == len(addresses)
    else:
        assert process.returncode == 1 and "the recording changed" in complaint
        assert not database.exists()
