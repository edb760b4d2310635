"""Each form in which perf writes a recording gives perf's own counts."""

import collections
import gzip
import random
import shutil
import subprocess

import pytest
from harness import STACKVIEW, folded, import_recording, record, require_recording, stackview
from harness import user_callchains
from inputs import build_situations, ending_in, event_totals, event_totals_by_perf, query


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_situations(tmp_path_factory.mktemp("forms"))


@pytest.fixture(scope="module")
def plain(program):
    return record(program.parent / "plain.data", program, "threads", mode="fp")


@pytest.mark.parametrize("options", ["-z", "--threads", "--threads -z"])
def test_compressed_and_directory_forms(program, tmp_path, options):
    recording = record(tmp_path / "a.data", program, "threads", perf=["-N", *options.split()])
    database = import_recording(recording)
    assert event_totals(database) == event_totals_by_perf(recording)
    stacks = folded(database)
    assert ending_in(stacks, "in_thread", "spin") and ending_in(stacks, "main", "spin")
    assert (
        query(
            database,
            "SELECT * FROM sample a, sample b WHERE b.id = a.id + 1 " "AND b.time < a.time",
        )
        == []
    )


def test_a_directory_that_lacks_a_file_says_so(program, tmp_path):
    recording = record(tmp_path / "a.data", program, mode="fp", perf=["-N", "--threads"])
    assert "name its directory" in stackview("import", recording / "data", status=1).stderr
    (recording / "data.0").unlink()
    assert "data.N files" in stackview("import", recording, status=None).stderr


@pytest.mark.parametrize(
    "events",
    ["cpu-clock:u,page-faults:u", "{cpu-clock,page-faults}:u", "{cpu-clock,page-faults}:uS"],
)
def test_each_event_has_its_own_total(program, tmp_path, events):
    recording = record(tmp_path / "a.data", program, "threads", mode="fp", event=events)
    database = import_recording(recording)
    expected = event_totals_by_perf(recording)
    assert len(expected) == 2 and event_totals(database) == expected
    for event, (samples, _) in expected.items():
        assert sum(folded(database, "--event", event).values()) == samples
        assert event in stackview("report", database, "--event", event).stdout


def test_a_live_pipe(program, tmp_path):
    require_recording()
    perf = "perf record -q -N --no-bpf-event -e cpu-clock:u --call-graph dwarf -o -"
    perf = " ".join([perf, *user_callchains()])
    pipeline = f'{perf} -- "$1" | tee copy.data | "$2" import - -o a.db'
    subprocess.run(["sh", "-c", pipeline, "sh", program, STACKVIEW], cwd=tmp_path, check=True)
    assert event_totals(tmp_path / "a.db") == event_totals_by_perf(tmp_path / "copy.data")
    assert ending_in(folded(tmp_path / "a.db"), "main", "spin")


def test_file_mode_on_standard_input(plain, tmp_path):
    stackview("import", "-", "-o", tmp_path / "a.db", input=plain.read_bytes(), text=False)
    assert folded(tmp_path / "a.db") == folded(plain)


def test_a_killed_perf_loses_no_sample(plain, tmp_path):
    contents = bytearray(plain.read_bytes())
    start, size = (int.from_bytes(contents[at : at + 8], "little") for at in (40, 48))
    contents[48:56] = bytes(8)
    (tmp_path / "a.data").write_bytes(contents[: start + size])
    assert "killed" in stackview("import", tmp_path / "a.data").stderr
    assert event_totals(tmp_path / "a.db") == event_totals_by_perf(plain)
    assert ending_in(folded(tmp_path / "a.db"), "main", "spin")


def sample_ends(contents):
    """Where each sample of a file-mode recording ends."""
    at, size = (int.from_bytes(contents[field : field + 8], "little") for field in (40, 48))
    end = at + size
    while at < end:
        is_sample = contents[at] == 9
        at += int.from_bytes(contents[at + 6 : at + 8], "little")
        if is_sample:
            yield at


def test_200_cuts_give_every_whole_sample_and_no_other(plain, tmp_path):
    def samples(database):
        # A cut can take away the first sample, from which times count, or a mapping that lay in
        # another CPU's buffer. Neither changes an address's place in its page.
        return query(
            database,
            "SELECT h.tid, x.weight, l.address & 4095 FROM sample x "
            "JOIN stack_total t ON t.id = x.total "
            "JOIN thread h ON h.id = t.thread JOIN stack s ON s.id = t.stack "
            "JOIN location l ON l.id = s.location",
        )

    # Without binaries an import takes only a moment.
    contents = plain.read_bytes().replace(b"/prog\0", b"/gone\0").replace(b".so.", b".no.")
    ends = list(sample_ends(contents))
    recording, database = tmp_path / "a.data", tmp_path / "a.db"
    recording.write_bytes(contents)
    whole = collections.Counter(samples(import_recording(recording)))
    for cut in random.Random(5).sample(range(len(contents)), 200):
        recording.write_bytes(contents[:cut])
        done = stackview("import", recording, "-o", database, "--force", status=None)
        expected = sum(end <= cut for end in ends)
        assert done.returncode in (0, 1) and "cut off" in done.stderr, (cut, done.stderr)
        assert done.returncode == 0 or expected == 0, (cut, done.stderr)
        if done.returncode == 0:
            found = collections.Counter(samples(database))
            assert sum(found.values()) == expected, cut
            assert not found - whole, cut


@pytest.mark.parametrize(
    "contents, words",
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"PERFILE2", "cut off"),
        (b"PERFILE2\x68" + bytes(50), "cut off"),
        (b"PERFILE2\x10" + bytes(7), "before it describes any event"),
        (b"Dear reader,\nthis is a letter.\n", "not a perf.data"),
        (random.Random(1).randbytes(5000), "not a perf.data"),
        (gzip.compress(b"PERFILE2", mtime=0), "cut off"),
        ("a;b 1\n".encode("utf-16"), "iconv"),
    ],
    ids=range(9),
)
def test_a_file_without_samples_gets_a_message(tmp_path, contents, words):
    if contents is not None:
        (tmp_path / "a.data").write_bytes(contents)
    message = stackview("import", "a.data", status=1, cwd=tmp_path).stderr
    assert words in message and "a.data" in message
    assert not list(tmp_path.glob("*.db*"))


def test_a_program_or_another_directory_gets_a_message(program, tmp_path):
    shutil.copy(program, tmp_path)
    assert "not a perf.data" in stackview("import", tmp_path / "prog", status=1).stderr
    (tmp_path / "directory").mkdir()
    assert "perf record" in stackview("import", tmp_path / "directory", status=1).stderr
