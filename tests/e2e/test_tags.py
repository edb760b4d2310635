"""Filtering, splitting and weighing by a tracepoint's arguments."""

import collections
import re
import struct

import pytest
from harness import compile_program, import_recording, require_recording, run
from harness import stackview, stackview_json
from inputs import query
from perf_writer import Recording
from terminal import ENTER, Terminal

WRITE = "syscalls:sys_enter_write"
ARGUMENTS = [
    ("int fd", 8, 8),
    ("const char * buf", 16, 8),
    ("size_t count", 24, 8),
    ("__data_loc char[] name", 32, 4),
    ("__u8 peer[4]", 36, 4),
]
Call = collections.namedtuple("Call", "fd buf count name")
# More sizes and addresses than the totals tell apart. An int's upper half is not sign-extended.
CALLS = [
    Call(at % 3 - 1, 0x7F0000000000 + 64 * at, at % 1500, ["secret-plan", "log"][at % 2])
    for at in range(3000)
]


def write_recording(path, calls, big_endian=False):
    recording = Recording(big_endian=big_endian)
    clock = recording.event("cpu-clock:u")
    write = recording.tracepoint(WRITE, ARGUMENTS)
    recording.comm(100, "prog")
    for call in calls:
        name = call.name.encode() + b"\0"
        place = len(name) << 16 | 40
        raw = bytes(8) + recording.pack("3QI", call.fd % 2**32, call.buf, call.count, place)
        recording.sample(write, 100, 0x1000, period=1, raw=raw + bytes([10, 0, 0, 1]) + name)
    recording.sample(clock, 100, 0x1000)
    recording.write(path)
    return import_recording(path)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("tags") / "a.data", CALLS)


def report(file, *options):
    return stackview_json("report", file, "--format", "json", "--min-percent", "0", *options)


def groups(file, *options):
    nodes = report(file, *options)["nodes"]
    return {node["name"]: node["total"]["weight"] for node in nodes if node["kind"] == "group"}


@pytest.mark.parametrize(
    "conditions, wanted",
    [
        (["fd=-1"], lambda call: call.fd == -1),
        (["fd=0", "fd=1"], lambda call: call.fd >= 0),
        (["fd!=0", "name=log"], lambda call: call.fd and call.name == "log"),
        (["count>=1200", "count<1300"], lambda call: 1200 <= call.count < 1300),
        (["count=1499"], lambda call: call.count == 1499),
        ([f"buf={CALLS[2999].buf:#x}"], lambda call: call == CALLS[2999]),
        (["peer=0a000001", "name!=log"], lambda call: call.name != "log"),
    ],
)
def test_filters_and_weights_are_exact(database, conditions, wanted):
    options = [f"--tag={condition}" for condition in conditions] + ["--weigh-by", "count"]
    found, kept = report(database, *options), list(filter(wanted, CALLS))
    assert (found["event"], found["unit"]) == (WRITE, "bytes")
    assert (found["samples"], found["weight"]) == (len(kept), sum(call.count for call in kept))
    lanes = report(database, "--view", "timeline", *options)["lanes"]
    assert sum(lanes[0]["running"]) == found["weight"]


@pytest.mark.parametrize("big_endian", [False, True])
def test_a_top_row_for_each_value(tmp_path, big_endian):
    file = write_recording(tmp_path / "a.data", CALLS[:100], big_endian)
    expected = collections.Counter()
    for call in CALLS[:100]:
        expected[f"fd={call.fd}"] += call.count
    assert groups(file, "--group-by", "fd", "--weigh-by", "count") == expected
    assert groups(file, "--group-by", "name") == {"name=log": 50, "name=secret-plan": 50}


def test_a_copied_name_is_kept_and_a_copied_buffer_is_not(tmp_path):
    recording = Recording()
    pointers = [("const char * filename", 8, 8), ("const char * buf", 16, 8)]
    copies = [("__data_loc char[] __filename_val", 24, 4), ("__data_loc char[] __buf_val", 28, 4)]
    event = recording.tracepoint("syscalls:sys_enter_store", pointers + copies)
    raw = bytes(24) + recording.pack("II", 4 << 16 | 32, 8 << 16 | 36) + b"a.c\0hunter2\0"
    recording.comm(100, "prog")
    recording.sample(event, 100, 0x1000, period=1, raw=raw)
    recording.write(tmp_path / "a.data")
    file = import_recording(tmp_path / "a.data")
    assert groups(file, "--group-by", "filename") == {"filename=a.c": 1}
    assert b"hunter2" not in file.read_bytes()
    assert "left out as private" in stackview("info", file).stdout


def test_a_pointer_does_not_multiply_the_totals(tmp_path):
    file = write_recording(tmp_path / "a.data", [Call(1, 8 * at, 5, "") for at in range(3000)])
    assert query(file, "SELECT count(*) FROM stack_total")[0][0] < 40
    assert groups(file, "--group-by", "buf")["buf=(other)"] == 3000 - 32
    assert "too many values" in report(file, "--group-by", "buf")["caveats"][0]


def test_an_event_without_the_key_is_left_alone(database):
    columns = report(database, "--columns", "all", "--weigh-by", "count", "--tag=fd=1")["columns"]
    assert columns[WRITE]["weight"] == sum(call.count for call in CALLS if call.fd == 1)
    assert columns["cpu-clock:u"]["weight"] == 1000
    assert "has no tag 'count'" in columns["cpu-clock:u"]["caveats"][0]


@pytest.mark.parametrize(
    "option, status, message",
    [
        ("--tag=fd", 2, "not of the form KEY=VALUE"),
        ("--tag=fd>x", 2, "not a whole number"),
        ("--tag=fd=x", 1, "fd is a whole number"),
        ("--tag=name>3", 1, "name is a text"),
        ("--group-by=size", 1, "the profile has: fd, buf, count, name, peer"),
        ("--weigh-by=buf", 1, "an address, which cannot be added up"),
    ],
)
def test_what_makes_no_sense_is_refused(database, option, status, message):
    assert message in stackview("report", database, option, status=status).stderr


def test_a_sum_that_does_not_fit_is_refused(tmp_path):
    file = write_recording(tmp_path / "a.data", [Call(1, 0, 2**62, "")] * 4)
    assert "2^63" in stackview("report", file, "--weigh-by", "count", status=1).stderr


def test_copies_keep_tags_unless_they_are_redacted(database, tmp_path):
    stackview("merge", database, database.with_suffix(".db"), "-o", tmp_path / "twice.db")
    found = report(tmp_path / "twice.db", "--tag", "count>1400", "--weigh-by", "count")
    assert found["weight"] == 2 * sum(call.count for call in CALLS if call.count > 1400)
    assert "tags" in stackview("share", database, "-o", tmp_path / "plain.db").stdout
    assert b"secret-plan" in (tmp_path / "plain.db").read_bytes()

    with Terminal(tmp_path / "plain.db", "--tag", "name=secret-plan") as browser:
        browser.press("B", "kept", ENTER)
    stackview("share", tmp_path / "plain.db", "-o", tmp_path / "public.db", "--redact")
    public = (tmp_path / "public.db").read_bytes()
    assert b"kept" in public and b"secret-plan" not in public
    assert struct.pack(">Q", CALLS[-1].buf)[2:] not in public
    assert report(tmp_path / "public.db", "--event", WRITE)["samples"] == len(CALLS)


def test_the_browser_splits_weighs_and_filters(database):
    with Terminal(database, "--event", WRITE) as browser:
        browser.press("1", "#", ENTER)
        assert re.search(r"33.3%.*fd=-1", browser.text())
        browser.press("#", "/", "weigh by count", ENTER, ENTER)
        browser.press("#", "/", "filter by fd", ENTER, ENTER, ">0", ENTER)
        assert "tag fd>0 · weighed by count" in browser.text()
        assert re.search(r"100.0%.*fd=1", browser.text()) and "fd=-1" not in browser.text()


def test_a_programs_own_writes(tmp_path):
    source = tmp_path / "writer.c"
    source.write_text(
        "#include <fcntl.h>\n#include <unistd.h>\nstatic char bytes[5000];\n"
        'int main(void) {\n    int fd = open("/dev/null", O_WRONLY);\n'
        "    for (int size = 1; size <= 2000; size++) write(fd, bytes + size, size);\n"
        "    write(-1, bytes, 7);\n}\n"
    )
    compile_program("gcc", source, tmp_path / "writer", "-w")
    require_recording()
    events = f"{WRITE},syscalls:sys_exit_write"
    command = ["perf", "record", "-N", "-e", events, "-o", tmp_path / "a.data", tmp_path / "writer"]
    if run(*command, status=None).returncode:
        pytest.skip("tracepoints cannot be recorded here")
    file = import_recording(tmp_path / "a.data")
    written = sum(range(2001))
    assert report(file, "--weigh-by", "count")["weight"] == written + 7
    assert report(file, "--weigh-by", "ret")["weight"] == written
    assert report(file, "--tag", "ret<0")["samples"] == 1
