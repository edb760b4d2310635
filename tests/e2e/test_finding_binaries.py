"""The right file is found wherever it is kept, and no other lends its names."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import harness
import pytest
import symbols
from harness import PROGRAMS, compile_program, folded, import_recording, record, run, stackview
from perf_writer import Recording
from sample_programs import sample_program
from symbols import assert_chains_agree, build_id, code_addresses, module, names, write_recording

LAYERS = PROGRAMS / "layers.c"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A program, the same stripped, its debug file, and another build with other names."""
    directory = tmp_path_factory.mktemp("built")
    compile_program("gcc", LAYERS, directory / "whole", "-O2", "-g")
    compile_program("gcc", LAYERS, directory / "other", "-O2", "-g", "-Dspin=impostor")
    run("objcopy", "--only-keep-debug", "whole", "debug", cwd=directory)
    run("strip", "whole", "-o", "stripped", cwd=directory)
    return directory


def place(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, target))


def recorded(built, tmp_path, variant):
    program = place(built / variant, tmp_path / "bin" / "program")
    addresses = code_addresses(built / "whole", 400)
    return program, write_recording(tmp_path / "perf.data", program, addresses)


def layout(pattern, tmp_path, program):
    identity = build_id(program)
    by_id = f".build-id/{identity[:2]}/{identity[2:]}"
    return tmp_path / pattern.format(by_id=by_id, directory=str(program.parent)[1:])


@pytest.mark.parametrize(
    "where, option",
    [
        ("elsewhere/any name", "--binary=elsewhere/any name"),
        ("root/{directory}/program", "--symfs=root"),
        ("store/program", "--debug-dir=store"),
        ("store/deep/down/renamed", "--debug-dir=store"),
        ("store/{by_id}", "--debug-dir=store"),
        (".debug/{by_id}/elf", "--force"),
    ],
)
def test_binary_is_found_by_build_id(built, tmp_path, monkeypatch, where, option):
    program, recording = recorded(built, tmp_path, "whole")
    place(program, layout(where, tmp_path, program))
    place(built / "other", program)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    database = import_recording(recording, "--binary", built / "other", option)
    assert assert_chains_agree(database, program, reference=built / "whole") > 0


@pytest.mark.parametrize(
    "where, option",
    [
        ("elsewhere/any name", "--binary=elsewhere/any name"),
        ("root/usr/lib/debug/{by_id}.debug", "--symfs=root"),
        ("store/{by_id}.debug", "--debug-dir=store"),
        ("store/deep/down/renamed", "--debug-dir=store"),
        ("bin/program.debug", "--force"),
    ],
)
def test_debug_file_is_found_by_build_id(built, tmp_path, monkeypatch, where, option):
    program, recording = recorded(built, tmp_path, "stripped")
    place(built / "debug", layout(where, tmp_path, program))
    monkeypatch.chdir(tmp_path)
    database = import_recording(recording, option)
    assert assert_chains_agree(database, program, reference=built / "whole") > 0


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_debug_file_alone_gives_names(tmp_path, linker):
    program = compile_program(
        "gcc", LAYERS, tmp_path / "program", "-O2", "-g", f"-fuse-ld={linker}"
    )
    addresses = code_addresses(program, 400)
    recording = write_recording(tmp_path / "perf.data", program, addresses)
    run("objcopy", "--only-keep-debug", program, tmp_path / "debug")
    hidden = program.rename(tmp_path / "hidden")
    database = import_recording(recording, "--binary", tmp_path / "debug")
    assert sorted(symbols.chains(database, "program")) == addresses
    assert assert_chains_agree(database, program, reference=hidden) > 0


def test_debug_link_without_build_id(built, tmp_path):
    program = compile_program(
        "gcc", LAYERS, tmp_path / "program", "-O2", "-g", "-Wl,--build-id=none"
    )
    (tmp_path / ".debug").mkdir()
    run("objcopy", "--only-keep-debug", program, tmp_path / ".debug/linked")
    run("objcopy", "-S", f"--add-gnu-debuglink={tmp_path}/.debug/linked", program)
    recording = record(tmp_path / "perf.data", program)
    assert module(import_recording(recording), "program")["symbols"] == symbols.LINES
    place(built / "other", tmp_path / ".debug/linked")
    assert names(import_recording(recording), "program") == {"[unknown]"}


def test_rebuilt_or_deleted_binary(built, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    program = place(built / "whole", tmp_path / "program")
    recording = record(tmp_path / "perf.data", program, mode="fp", perf=())
    samples = sum(folded(import_recording(recording)).values())
    program.unlink()
    assert "spin" in names(import_recording(recording), "program")
    place(built / "other", program)
    assert "spin" in names(import_recording(recording), "program")

    shutil.rmtree(tmp_path / ".debug")
    database = import_recording(recording)
    assert names(database, "program") == {"[unknown]"}
    assert sum(folded(database).values()) == samples
    assert str(program) in symbols.warnings(database)
    assert build_id(built / "whole") in symbols.warnings(database)


@pytest.mark.parametrize("change", ["overwritten", "replaced by an older file"])
def test_rebuilt_binary_without_a_recorded_build_id(built, tmp_path, change):
    program = place(built / "whole", tmp_path / "program")
    older = place(built / "other", tmp_path / "older")
    recording = record(
        tmp_path / "perf.data", program, mode="fp", perf=("-N", "-B", "--no-buildid-mmap")
    )
    assert "spin" in names(import_recording(recording), "program")
    if change == "overwritten":
        place(older, program)
    else:
        older.replace(program)
    database = import_recording(recording)
    assert names(database, "program") == {"[unknown]"}
    assert "no build ID" in symbols.warnings(database)
    given = place(built / "whole", tmp_path / "kept" / "program")
    assert "spin" in names(import_recording(recording, "--binary", given), "program")


def test_debug_file_that_appears_later_is_noticed(built, tmp_path):
    program, recording = recorded(built, tmp_path, "stripped")
    assert "spin" not in stackview("report", recording).stdout
    place(built / "debug", tmp_path / "bin" / "program.debug")
    assert "spin" in stackview("report", recording).stdout


def test_bad_search_options(built, tmp_path):
    _, recording = recorded(built, tmp_path, "whole")
    for option, value, words in [
        ("--binary", LAYERS, "not an ELF file"),
        ("--binary", tmp_path / "absent", "No such file"),
        ("--debug-dir", LAYERS, "not a directory"),
        ("--symfs", tmp_path / "absent", "No such file"),
    ]:
        assert words in stackview("import", recording, option, value, status=1).stderr


def require_namespaces():
    if run("unshare", "-rmn", "true", status=None).returncode:
        harness.unavailable("user namespaces are not allowed here")


@pytest.mark.parametrize("then", ["true", "rm $0/program"])
def test_program_in_its_own_mount_namespace(built, tmp_path, then):
    require_namespaces()
    harness.require_recording()
    if "rm" in then and os.geteuid():
        pytest.skip("only root may open /proc/PID/map_files")
    inside = tmp_path / "inside"
    inside.mkdir()
    script = f"""mount -t tmpfs none $0 && cp $1 $0/program && exec 3<$0/program && {then} &&
                 echo ready && exec /proc/self/fd/3 100000000000"""
    command = ["unshare", "-rm", "sh", "-c", script, inside, built / "whole"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            options = ("-N", "-p", process.pid)
            recording = record(tmp_path / "perf.data", "sleep", "0.2", perf=options)
            stacks = folded(import_recording(recording), "--inline", "off")
        finally:
            process.kill()
    assert not list(inside.iterdir())
    assert stacks.most_common(1)[0][0][-3:] == ("main", "outer", "spin")


@pytest.mark.parametrize("binary_is_here", [True, False])
def test_debuginfod(built, tmp_path, monkeypatch, binary_is_here):
    require_namespaces()
    harness.require("debuginfod")
    monkeypatch.setenv("HOME", str(tmp_path))
    program, recording = recorded(built, tmp_path, "stripped")
    place(built / "debug", tmp_path / "served" / "debug")
    place(built / "stripped", tmp_path / "served" / "stripped")
    if not binary_is_here:
        program.unlink()
    database = tmp_path / "perf.db"
    server = [
        "unshare",
        "-rn",
        sys.executable,
        PROGRAMS / "with_debuginfod.py",
        tmp_path / "served",
    ]
    run(*server, harness.STACKVIEW, "import", recording, "-o", database, timeout=60)
    assert assert_chains_agree(database, program, reference=built / "whole") > 0
    assert "debuginfod_client" in module(database, "program")["symbol_source"]
    assert module(database, "program")["advice"] == ""


def test_cache_of_inflated_sections(tmp_path, monkeypatch):
    program = tmp_path / "program"
    run("objcopy", "--compress-debug-sections", sample_program("rust"), program)
    recording = write_recording(tmp_path / "perf.data", program, code_addresses(program, 200))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def import_with(size):
        monkeypatch.setenv("STACKVIEW_CACHE_SIZE", size)
        database = import_recording(recording, "--no-code", "--no-source")
        return symbols.chains(database, "program"), sorted(tmp_path.glob("stackview/sections/*"))

    expected, entries = import_with("0")
    assert not entries
    found, entries = import_with("1G")
    assert found == expected and entries
    contents = [entry.read_bytes() for entry in entries]
    inodes = [entry.stat().st_ino for entry in entries]
    assert import_with("1G") == (expected, entries)
    assert [entry.stat().st_ino for entry in entries] == inodes

    for entry, intact in zip(entries, contents):
        entry.write_bytes(intact[:999] + bytes(len(intact) - 2000) + intact[-1001:])
    entries[0].write_bytes(contents[0][:100])
    assert import_with("1G") == (expected, entries)
    assert [entry.read_bytes() for entry in entries] == contents

    monkeypatch.setenv("STACKVIEW_CACHE_SIZE", "lots")
    assert "STACKVIEW_CACHE_SIZE" in stackview("import", recording, "-f", status=1).stderr


@pytest.mark.parametrize("compression", ["none", "zlib"])
def test_damaged_binary_loses_names_and_no_samples(built, tmp_path, compression):
    program = tmp_path / "program"
    run("objcopy", f"--compress-debug-sections={compression}", built / "whole", program)
    addresses = code_addresses(program, 100)
    recording = write_recording(tmp_path / "perf.data", program, addresses)
    intact = program.read_bytes()
    filled = [at for at, byte in enumerate(intact[:-1]) if byte]
    generator = random.Random(1)
    for _ in range(int(os.environ.get("DAMAGE_ROUNDS", 10))):
        damaged = bytearray(intact)
        for at in generator.sample(filled, generator.choice([3, 30])):
            damaged[at + generator.randrange(2)] = generator.choice([0, 255, at % 256])
        program.write_bytes(damaged)
        total = "SELECT sum(samples) FROM stack_total"
        assert symbols.query(import_recording(recording), total)[0][0] == len(addresses)


def test_a_sample_in_start_up_code_alone_does_not_mean_missing_debug_info(tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }")
    build_id = "cd" * 20
    flags = ["-g", "-no-pie", f"-Wl,--build-id=0x{build_id}"]
    program = compile_program("gcc", tmp_path / "a.c", tmp_path / "a", *flags)
    symbols = [line.split() for line in run("nm", program).stdout.splitlines()]
    recording = Recording()
    event = recording.event()
    recording.map_binary(1, program, build_id=build_id)
    recording.sample(event, 1, ip=next(int(row[0], 16) for row in symbols if row[-1] == "_init"))
    assert "debug info" not in stackview("import", recording.write(tmp_path / "a.data")).stderr
