"""Generated code, and Go."""

import os
import re
import subprocess
from pathlib import Path

import harness
import pytest
import symbols
from harness import PROGRAMS, compile_program, folded, import_recording, record, run

SCRIPT = """function grind(value) {
    for (let round = 0; round < 1000; round++) value = (value * 31 + round) | 0;
    return value;
}
let value = 1;
for (let round = 0; round < 50000; round++) value = grind(value);
"""


def import_and_remove_maps(recording):
    database = import_recording(recording)
    for (pid,) in symbols.query(database, "SELECT pid FROM process"):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    return database


def leaves(database, *options):
    return {stack[-1] for stack in folded(database, "--names", "raw", *options)}


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    program = tmp_path_factory.mktemp("generator") / "generator"
    return compile_program("gcc", PROGRAMS / "generated_code.c", program)


def test_perf_map(tmp_path, generator):
    recording = record(tmp_path / "perf.data", generator)
    assert folded(import_and_remove_maps(recording)).most_common(1)[0][0][-1] == "hot loop 1"
    assert "no perf map" in symbols.warnings(import_recording(recording))


def test_perf_map_of_a_container_goes_by_the_pid_inside(tmp_path, generator):
    harness.require_recording()
    if run("unshare", "-rmpf", "true", status=None).returncode:
        harness.unavailable("user namespaces are not allowed here")
    script = "exec 3<$0 && mount -t tmpfs none /tmp && exec /proc/self/fd/3 forever"
    command = ["unshare", "-rmp", "--kill-child", "sh", "-c", script, generator]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"1\n"
            pid = run("pgrep", "-P", process.pid).stdout.strip()
            options = ("-N", "-p", pid)
            recording = record(tmp_path / "perf.data", "sleep", "0.1", mode="fp", perf=options)
            assert leaves(import_recording(recording)) == {"hot loop 1"}
        finally:
            process.kill()


@pytest.mark.parametrize("flag, source", [("--perf-basic-prof", ".map"), ("--perf-prof", ".dump")])
def test_node(tmp_path, flag, source):
    (tmp_path / "hot.js").write_text(SCRIPT)
    harness.require("node")
    recording = record(tmp_path / "perf.data", "node", flag, "hot.js", mode="fp", cwd=tmp_path)
    database = import_and_remove_maps(recording)
    assert any("grind" in name for name in leaves(database))
    assert symbols.module(database, ".map")["symbol_source"].endswith(source)


def test_jvm(tmp_path):
    run("javac", "-J-XX:TieredStopAtLevel=1", "-d", tmp_path, PROGRAMS / "Hot.java")
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:-Inline"]
    recording = record(tmp_path / "perf.data", "java", *flags, "-cp", tmp_path, "Hot", mode="none")
    database = import_and_remove_maps(recording)
    assert "long Hot.grind(long)" in leaves(database)


@pytest.mark.parametrize("flags", ["", "-s -w"])
def test_go(tmp_path, flags):
    program = tmp_path / "program"
    environment = os.environ | {"GOCACHE": str(tmp_path.parent / "go"), "CGO_ENABLED": "0"}
    run("go", "build", f"-ldflags={flags}", "-o", program, PROGRAMS / "hot.go", env=environment)
    database = import_recording(
        record(tmp_path / "perf.data", program, mode="dwarf" if not flags else "fp")
    )
    stacks = folded(database, "--names", "raw")
    if flags:
        assert any(stack[-1] == "main.grind" and "runtime.main" in stack for stack in stacks)
    else:
        assert any(stack[-3:] == ("main.main", "main.grind", "main.mix") for stack in stacks)
        assert symbols.assert_chains_agree(database, program) > 0


@pytest.mark.parametrize("link", ["-static", "-pie", "-shared", "-pie -fuse-ld=lld"])
def test_go_table_without_the_start_of_the_text(tmp_path, link):
    flags = ["-nostdlib", "-Wl,--build-id", *link.split()]
    program = compile_program("gcc", PROGRAMS / "go_table.s", tmp_path / "program", *flags)
    start = int(re.search(r"(\w+) T _start", run("nm", program).stdout)[1], 16)
    run("strip", program)
    database = symbols.import_addresses(program, [start - 1, start + 15])
    found = symbols.chains(database, "program")
    assert [found[start - 1][0].name, found[start + 15][0].name] == ["[unknown]", "main.go"]


def test_a_symbol_that_cannot_be_demangled_takes_the_name_in_debug_info(tmp_path):
    symbol = "_ZN1n1S1fIiY_in_some_future_mangling"
    source = f'namespace n {{ struct S {{ static int f() asm("{symbol}"); }}; }}'
    (tmp_path / "p.cpp").write_text(source + "int n::S::f() { return 1; } int main() {}")
    program = compile_program("g++", tmp_path / "p.cpp", tmp_path / "program", "-g")
    database = symbols.import_addresses(program, [symbols.functions(program)[symbol][0]])
    assert leaves(database) == {symbol}
    assert {stack[-1] for stack in folded(database, "--names", "full")} == {"n::S::f"}
