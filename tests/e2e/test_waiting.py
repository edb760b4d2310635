"""Off-CPU time, worked out from context switches."""

import os
from pathlib import Path

import pytest
from harness import (
    PROGRAMS,
    compile_program,
    folded,
    record,
    stackview,
    stackview_json,
    unavailable,
)
from perf_writer import USER, Recording

SWITCHES = (1, 3)


def waiting(recording, *options):
    return folded(recording, "--event", "off-cpu", "--weight", "period", *options)


def test_a_sleep_and_a_mutex_get_the_time_that_the_program_measured(tmp_path):
    if os.geteuid() and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 1:
        unavailable("context switches may not be sampled here: see kernel.perf_event_paranoid")
    program = compile_program("gcc", PROGRAMS / "waits.c", tmp_path / "waits", "-O2", "-g")
    recording = record(
        tmp_path / "perf.data",
        "sh",
        "-c",
        f"exec {program} >{tmp_path}/times",
        event="context-switches",
        rate=None,
        perf=("-N", "-c", "1", "--switch-events"),
    )
    stacks = waiting(recording)
    for function, measured in zip(("nap", "contend"), (tmp_path / "times").read_text().split()):
        found = sum(time for stack, time in stacks.items() if {"main", function} <= set(stack))
        assert found == pytest.approx(int(measured), rel=0.05)


def test_switch_records_end_waits_and_add_no_samples(tmp_path):
    recording = Recording()
    event = recording.event("context-switches", chain=True, switches=True, type_and_config=SWITCHES)
    for pid, name in ((1, "wakes"), (2, "never-wakes"), (3, "exits")):
        recording.comm(pid, name, time=1)
    recording.exit(3, time=9_000)
    for pid in (1, 2, 3):
        recording.sample(event, pid, ip=0x10, chain=[USER, 0x10], time=10_000 * pid)
        recording.switch(pid, out=True, time=10_000 * pid + 1)
    recording.switch(1, out=False, time=70_000)
    path = recording.write(tmp_path / "a.data")
    assert waiting(path) == {("wakes", "[unknown]"): 60_000, ("never-wakes", "[unknown]"): 50_000}
    assert stackview_json("info", path, "--json")["samples"] == 3


@pytest.mark.parametrize("big_endian, padding", [(False, 0), (False, 12), (True, 4)])
def test_sched_switch_alone_counts_only_waits_whose_end_it_saw(tmp_path, big_endian, padding):
    """Kernels differ in what comes before next_pid."""
    recording = Recording(big_endian=big_endian)
    arguments = [("char prev_comm[16]", 8, 16), ("pid_t prev_pid", 24, 4)]
    arguments += [("char next_comm[16]", 40 + padding, 16), ("pid_t next_pid", 56 + padding, 4)]
    event = recording.tracepoint("sched:sched_switch", arguments, chain=True)
    recording.comm(1, "one", time=1)
    recording.comm(2, "two", time=1)
    for time, leaves, comes in ((10_000, 1, 2), (15_000, 2, 1), (16_000, 1, 0), (90_000, 1, 2)):
        raw = recording.pack(f"8x16siiq{padding}x16sii", b"a", leaves, 120, 1, b"b", comes, 120)
        recording.sample(event, leaves, ip=0x10, chain=[USER, 0x10], raw=raw, time=time)
    path = recording.write(tmp_path / "a.data")
    assert "--switch-events" in stackview("import", path).stderr
    assert waiting(path) == {("one", "[unknown]"): 5_000, ("two", "[unknown]"): 75_000}
