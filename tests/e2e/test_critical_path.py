"""The critical path, against the clocks of programs whose order is known."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import (
    PROGRAMS,
    STACKVIEW,
    compile_program,
    require,
    require_recording,
    run,
    stackview,
    stackview_json,
    unavailable,
)
from terminal import Terminal

MAKEFILE = """
all: long short brief
\t./step link 40
long: generate
\t./step long 150
short brief: generate
\t./step $@ 10
generate:
\t./step generate 80
"""
ON_PATH = ["./step generate 80", "./step long 150", "./step link 40"]


def record_build(directory, ours=STACKVIEW, **user):
    """Returns the database, and by step its start and end on the program's own clock."""
    require_recording()
    require("make")
    compile_program("gcc", PROGRAMS / "step.c", directory / "step", "-O2", "-g")
    (directory / "Makefile").write_text(MAKEFILE)
    environment = {"HOME": str(directory), "PATH": os.environ["PATH"]}
    done = run(
        ours, "record", "--wall", "--", "make", "-sj3", cwd=directory, env=environment, **user
    )
    (directory / "step").unlink()
    lines = (line.split() for line in done.stdout.splitlines())
    return directory / "perf.db", {name: (int(start), int(end)) for name, start, end in lines}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return record_build(tmp_path_factory.mktemp("build"))


def path_of(database, *options):
    return stackview_json("report", database, "--view=critical-path", "--format=json", *options)


def main_steps(path):
    """make waits for each child's exec, which can put a moment of any step on the path."""
    steps = (step for step in path["steps"] if step["name"] == "step")
    return [step for step in steps if step["states"].get("running", 0) > 5e6]


def check_build(database, clocks, *options):
    path = path_of(database, *options)
    steps = main_steps(path)
    assert [step["command"] for step in steps] == ON_PATH
    for step in steps:
        _, name, milliseconds = step["command"].split()
        assert step["length"] >= (clocks[name][1] - clocks[name][0]) * 0.99
        # Time that a hypervisor takes counts as running, so there is no upper bound.
        assert step["states"]["running"] >= int(milliseconds) * 0.8e6
    assert steps[0]["parallelism"] < 1.1 and steps[1]["parallelism"] > 1.05
    # The steps cannot time their own start and exit.
    elapsed = clocks["link"][1] - clocks["generate"][0]
    span = steps[-1]["end"] - steps[0]["start"]
    assert span == pytest.approx(elapsed, rel=0.05, abs=100e6)
    assert path["length"] == path["weight"] >= elapsed
    assert path["length"] == max(step["end"] for step in path["steps"]) - path["steps"][0]["start"]
    return path


def test_a_builds_serial_steps_are_on_the_path(build):
    path = check_build(*build)
    tops = {node["name"] for node in path["nodes"] if node["parent"] is None}
    assert tops >= set(ON_PATH)
    duration = stackview_json("info", build[0], "--json")["recordings"][0]["duration"]
    assert path["length"] == pytest.approx(duration, rel=0.05)
    for form in ("text", "markdown"):
        text = stackview("report", build[0], "--view=critical-path", f"--format={form}").stdout
        assert re.search(r" 1\.0  \./step generate 80 \(\d+\)", text) and "burn" in text
    lines = stackview("export", build[0], "--format=folded", "--critical-path=on").stdout
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines.splitlines()) == path["length"]


def test_an_ordinary_user_gets_a_builds_path():
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        check_build(*record_build(Path(directory), shutil.copy(STACKVIEW, directory), **user))


def test_the_path_leads_to_the_end_of_a_range_or_of_a_process(build):
    database, _ = build
    generate, long, _ = main_steps(path_of(database))
    start, end = (generate["start"] + generate["end"]) // 2, long["end"] - 1_000_000
    part = path_of(database, f"--time={start}ns-{end}ns")
    assert part["length"] == end - start
    assert [step["command"] for step in main_steps(part)] == ON_PATH[:2]
    threads = stackview_json("report", database, "--event=wall", "--view=threads", "--format=json")
    ends = {
        tuple(step["command"] for step in main_steps(path_of(database, f"--process={row['pid']}")))
        for row in threads["rows"]
        if row["name"] == "step"
    }
    assert (ON_PATH[0], "./step short 10") in ends


def test_the_path_survives_share_and_merge(build, tmp_path):
    database, clocks = build
    shared, redacted, merged = (tmp_path / f"{name}.db" for name in ("s", "r", "m"))
    stackview("share", database, "-o", shared)
    length = check_build(shared, clocks)["length"]
    stackview("share", database, "--redact", "-o", redacted)
    bare = path_of(redacted)
    assert bare["length"] == length and not any(step["command"] for step in bare["steps"])
    assert b"generate" not in redacted.read_bytes()
    stackview("merge", redacted, shared, "-o", merged)
    assert check_build(merged, clocks, "--recording=2")["length"] == length
    assert path_of(merged)["length"] == 2 * length


def test_one_key_shows_the_path_in_the_browser(build):
    with Terminal(build[0]) as terminal:
        terminal.press("!")
        assert ON_PATH[1] in terminal.text()
        assert "critical path" in terminal.text() and "step short" not in terminal.text()
        terminal.press("u", "5")
        assert "critical path" not in terminal.text()
        assert "- child" in terminal.text() and "---" in terminal.line_with(" make ")
    with Terminal(build[0], "--view=critical-path") as terminal:
        assert ON_PATH[1] in terminal.text()


def test_the_path_follows_a_semaphore_and_passes_a_busy_bystander(tmp_path):
    require_recording()
    if os.geteuid() != 0:
        unavailable("the scheduler's events need root")
    flags = ["-O2", "-g", "-pthread"]
    program = compile_program("gcc", PROGRAMS / "relay.c", tmp_path / "relay", *flags)
    stackview("record", "--wall", "--", program, cwd=tmp_path)
    options = ["--critical-path=on", "--event=running", "--view=flat", "--format=json"]
    rows = stackview_json("report", tmp_path / "perf.db", *options)["rows"]
    running = {row["name"]: row["total"]["weight"] / 1e6 for row in rows}
    assert "bystand" not in running
    assert running["prepare"] >= 45 and running["finish"] >= 30
    refusal = stackview(
        "report", "perf.db", options[0], "--event=cpu-clock", cwd=tmp_path, status=1
    )
    assert "wall time" in refusal.stderr
