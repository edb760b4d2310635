"""What a recording holds and an import does not keep gets a note."""

import re

import pytest
from harness import require_recording, run, stackview, user_callchains
from perf_writer import Recording

BUSY = ("sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done")


def dropped(recording, directory):
    messages = stackview("import", recording, "-o", directory / "out.db").stderr
    note = re.search(r"also holds (.*), which stackview does not keep", " ".join(messages.split()))
    return note and note[1]


@pytest.mark.parametrize(
    "options, expected",
    [
        ("-g", None),
        ("--call-graph dwarf,1024", None),
        ("-d -W -R", None),  # a clock fills in none of these
        ("--user-regs", "register values"),
        ("--intr-regs --code-page-size", "register values and page sizes"),
    ],
)
def test_perfs_own_recordings(tmp_path, options, expected):
    require_recording()
    recording = tmp_path / "perf.data"
    command = ("perf", "record", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u", "-o", recording)
    run(*command, *user_callchains(), *options.split(), "--", *BUSY)
    assert dropped(recording, tmp_path) == expected


@pytest.mark.parametrize("raw, expected", [(b"", None), (b"\0\1", "raw data of an unknown format")])
def test_raw_data_counts_only_if_there_is_some(tmp_path, raw, expected):
    recording = Recording()
    recording.sample(recording.event("ibs_op", raw=True), 7, 0x1000, raw=raw)
    assert dropped(recording.write(tmp_path / "perf.data"), tmp_path) == expected


def test_records_that_are_passed_over_are_named(tmp_path):
    recording = Recording()
    recording.sample(recording.event(), 7, 0x1000)
    for kind in (8, 16, 19, 18, 6):
        recording.record(kind, bytes(64))
    assert (
        dropped(recording.write(tmp_path / "perf.data"), tmp_path)
        == "namespaces and each thread's event counts"
    )
