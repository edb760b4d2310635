"""Notes, share and merge."""

import collections
import os
import pwd
import re
import shutil
import socket
import sqlite3
from contextlib import closing

import pytest
from harness import (
    PROGRAMS,
    SAMPLES,
    compile_program,
    folded,
    import_recording,
    record,
    stackview,
    stackview_json,
)
from terminal import Terminal

ANNOTATION_TABLES = ["code_bundle", "source_text", "data_type", "memory_access"]


def as_user(name):
    return {key: value for key, value in os.environ.items() if key != "SUDO_USER"} | {"USER": name}


def query(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


def from_text(path, text):
    stackview("import", "-", "-o", path, input=text)
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A database with a note and a bookmark, whose program and source are gone."""
    directory = tmp_path_factory.mktemp("sharing")
    project = directory / "home" / "wilhelmina" / "project"
    project.mkdir(parents=True)
    shutil.copy(SAMPLES / "words.c", project)
    program = compile_program("gcc", project / "words.c", project / "words", "-O2", "-g")
    recording = record(directory / "perf.data", program, 0.15, rate=10000)
    database = import_recording(recording)
    shutil.rmtree(directory / "home")
    recording.unlink()
    query(database, "UPDATE recording SET host = 'kestrel9.corp.example'")
    query(database, "UPDATE recording SET command = command || ' --token=hunter2'")
    author = as_user("theodora")
    stackview("note", database, "Slow on kestrel9, says wilhelmina", env=author)
    view = ("--at", "find_word", "--save-bookmark", "lookup", "--inline", "off")
    stackview("note", database, "Probe less", *view, env=author)
    return database


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copy(original, tmp_path / "copy.db")


def test_another_user_without_binaries_finds_the_notes_and_the_view(copy):
    listing = stackview("note", copy, env=as_user("ben")).stdout
    assert re.search(r"Note on find_word \(theodora, .*\)\n    Probe less\n", listing)
    assert "Bookmark lookup (theodora" in listing
    with Terminal(copy, "--bookmark", "lookup", env={"USER": "ben"}) as terminal:
        assert "find_word" in terminal.cursor_line()
        assert "Probe less" in terminal.text()


def test_a_second_note_adds_to_the_first_and_only_its_author_removes_it(copy):
    stackview("note", copy, "one", env=as_user("ben"))
    stackview("note", copy, "two", env=as_user("ben"))
    assert "    one\n    two\n" in stackview("note", copy).stdout
    stackview("note", copy, "--remove", env=as_user("ben"))
    assert "no note" in stackview("note", copy, "--remove", env=as_user("ben"), status=1).stderr
    stackview("note", copy, "--remove-bookmark", "lookup")
    listing = stackview("note", copy).stdout
    assert "Slow on" in listing and "two" not in listing and "Bookmark" not in listing
    assert os.listdir(copy.parent) == ["copy.db"]


@pytest.mark.parametrize("command", ["share", "merge"])
def test_no_file_is_overwritten_without_force(original, tmp_path, command):
    output = tmp_path / "taken"
    output.write_text("precious")
    assert "--force" in stackview(command, original, "-o", output, status=1).stderr
    assert output.read_text() == "precious"
    stackview(command, original, "-o", output, "--force")
    assert folded(output) == folded(original)
    assert stackview("note", output).stdout == stackview("note", original).stdout
    listings = [stackview("annotate", file, "find_word").stdout for file in (original, output)]
    assert "hash_word(start, length)" in listings[0]
    assert listings[0].replace(str(original), "") == listings[1].replace(str(output), "")


def test_a_redacted_copy_holds_no_name_source_or_code(original, tmp_path):
    public = tmp_path / "public.db"
    listing = stackview("share", original, "-o", public, "--redact").stdout
    assert "functions" in listing and "excerpts" not in listing

    secrets = ["wilhelmina", "theodora", "kestrel9", "corp.example", "hunter2"]
    assert all(secret.encode() in original.read_bytes() for secret in secrets)
    everything = public.read_bytes()
    assert not [secret for secret in [*secrets, "/home/"] if secret.encode() in everything]
    assert query(public, "PRAGMA freelist_count") == [(0,)]
    assert all(query(original, f"SELECT 1 FROM {table}") for table in ANNOTATION_TABLES)
    own = f"{re.escape(socket.gethostname())}|{re.escape(pwd.getpwuid(os.getuid()).pw_name)}"
    for (table,) in query(public, "SELECT name FROM sqlite_schema WHERE type = 'table'"):
        rows = query(public, f'SELECT * FROM "{table}"')
        assert not (rows and table in ANNOTATION_TABLES)
        for value in (value for row in rows for value in row):
            assert not isinstance(value, bytes)
            assert not re.search(rf"(^|/|-of-)({own})(/|$)", str(value))

    assert folded(public) == folded(original)
    assert "Slow on REDACTED, says REDACTED" in stackview("note", public).stdout
    with Terminal(public, "--bookmark", "lookup") as terminal:
        assert "find_word" in terminal.cursor_line()


def test_redaction_keeps_no_part_of_an_unknown_user_name(tmp_path):
    crate = ".cargo/registry/src/index.crates.io-6f17d22bba15001f/itoa-1.0.9/libitoa.so"
    libc = "/usr/lib/x86_64-linux-gnu/libc.so.6"
    modules = ["/mnt/c/Users/Erin Kay/e.so", "/home/CORP/frankx/k.so", "/nfs/home2/harryp/o.so"]
    text = "".join(
        f"sshd: bartholom {at + 1} 1.00000{at}: 1 cycles:\n\t1 f{at} ({module})\n\n"
        for at, module in enumerate([*modules, f"/u/ivonne/{crate}", libc])
    )
    private, public = from_text(tmp_path / "private.db", text), tmp_path / "public.db"
    stackview("note", private, "--save-bookmark", "login", "--thread", "sshd: bartholom")
    stackview("share", private, "-o", public, "--redact", "--process", "sshd: bartholom")
    for secret in (b"Erin", b"Kay", b"CORP", b"frankx", b"harryp", b"ivonne", b"barth"):
        assert secret in private.read_bytes() and secret not in public.read_bytes()
    paths = ["/dir1/e.so", "/dir2/k.so", "/dir3/o.so", f"/dir4/{crate}", libc]
    assert query(public, "SELECT path FROM module") == [(path,) for path in paths]
    assert folded(public, "--bookmark", "login") == {("name1", f"f{at}"): 1 for at in range(5)}


def test_source_and_code_can_be_left_out_alone(original, tmp_path):
    stackview("share", original, "-o", tmp_path / "lean.db", "--no-source", "--no-code")
    sizes = "SELECT (SELECT count(*) FROM source_text), sum(length(code)) FROM code_bundle"
    assert query(tmp_path / "lean.db", sizes) == [(0, 0)]


TIMED = "".join(
    f"{name} {tid} {10 + at / 10:.6f}: {at + 1} {event}:\n\t{at + 1:x} f{at} (/{name})\n\n"
    for at in range(20)
    for name, tid, event in [[("left", 1, "cycles"), ("right", 2, "faults")][at % 2]]
)


@pytest.mark.parametrize(
    "cut, kept",
    [
        (["--thread", "right"], range(1, 20, 2)),
        (["--time", "0.45-1.05"], range(5, 11)),
        (["--time", "0.45-1.05", "--thread", "1"], [6, 8, 10]),
    ],
)
def test_a_cut_keeps_its_samples_of_every_event_and_nothing_else(tmp_path, cut, kept):
    part = tmp_path / "part.db"
    stackview("share", from_text(tmp_path / "whole.db", TIMED), "-o", part, *cut)
    expected = {(f"f{at}", at + 1) for at in kept}
    assert set(query(part, "SELECT function, weight FROM samples_over_time")) == expected
    assert set(query(part, "SELECT function, self_weight FROM top_functions")) == expected
    assert query(part, "SELECT count(*) FROM function") == [(len(expected),)]
    assert "excerpt" in stackview("info", part).stdout


def test_a_cut_through_a_wait_keeps_the_part_inside(tmp_path):
    program = compile_program("gcc", PROGRAMS / "waits.c", tmp_path / "waits", "-O2", "-pthread")
    whole = import_recording(record(tmp_path / "w.data", program, perf=["-N", "--switch-events"]))
    stackview("share", whole, "-o", tmp_path / "part.db", "--time", "0.05-0.15")
    waited = "SELECT sum(weight) FROM whole_stacks WHERE event = 'off-cpu'"
    report = ("export", "--format", "folded", "--event", "off-cpu")
    assert 0 < query(tmp_path / "part.db", waited)[0][0] <= 100_000_000
    assert (
        stackview(*report, tmp_path / "part.db").stdout
        == stackview(*report, whole, "--time", "0.05-0.15").stdout
    )


def test_merging_a_hundred_gives_the_sum_and_keeps_each_selectable(original, tmp_path):
    inputs = [original] + [from_text(tmp_path / f"{n}.db", f"a;b {n}\na;c{n} 1\n") for n in (2, 3)]
    merged = tmp_path / "merged.db"
    chosen = [inputs[at % 3] for at in range(100)]
    stackview("merge", *chosen, "-o", merged)

    expected = collections.Counter()
    for database in chosen:
        for event, stack, samples in query(
            database, "SELECT event, stack, samples FROM whole_stacks"
        ):
            expected[event, stack] += samples
    rows = query(merged, "SELECT event, stack, sum(samples) FROM whole_stacks GROUP BY 1, 2")
    assert {(event, stack): samples for event, stack, samples in rows} == expected
    assert stackview_json("info", merged, "--json")["samples"] == expected.total()
    assert len(query(merged, "SELECT * FROM event")) == 2

    clock = ("--event", "cpu-clock:u")
    assert folded(merged, *clock, "--recording", "4", "--time", "0-99") == folded(original)
    assert query(merged, "SELECT count(*) FROM note") == [(2,)]
    code = "SELECT count(*) FROM code_bundle"
    assert query(merged, code) == query(original, code)

    stackview("share", merged, "--recording", "2", "-o", tmp_path / "one.db")
    assert query(tmp_path / "one.db", "SELECT name FROM recording") == [(str(inputs[1]),)]


def test_a_bad_input_stops_a_merge_before_anything_is_written(original, tmp_path):
    done = stackview("merge", original, __file__, "-o", tmp_path / "out.db", status=1)
    assert "not a stackview database" in done.stderr
    assert not os.listdir(tmp_path)


def merged(output, *inputs):
    stackview("merge", *inputs, "-o", output)
    return output


@pytest.fixture
def fleet(tmp_path):
    """Three recordings, whose bookmarks select them in every way."""
    parts = [from_text(tmp_path / f"{name}.db", f"in_{name} 1") for name in "abc"]
    query(parts[2], "UPDATE recording SET host = 'kestrel9', name = '/srv/perf.data'")
    stackview("note", parts[2], "--save-bookmark", "file", "--recording", "perf.data")
    stackview("note", parts[2], "--save-bookmark", "own", "--recording", 1)
    database = merged(tmp_path / "fleet.db", *parts)
    for name, picks in dict(a=[1], b=[2], ac=[1, 3], name=["c.db"], host=["kestrel9"]).items():
        stackview("note", database, "--save-bookmark", name, *(f"--recording={p}" for p in picks))
    return database


def selected_by_bookmarks(database):
    """For each bookmark, the last letters of the functions that it shows."""
    return {
        name: "".join(sorted(stack[-1][-1] for stack in folded(database, "--bookmark", name)))
        for [name] in query(database, "SELECT name FROM bookmark")
    }


def test_bookmarks_follow_their_recordings_through_merges(fleet, tmp_path):
    expected = dict(file="c", own="c", a="a", b="b", ac="ac", name="c", host="c")
    assert selected_by_bookmarks(fleet) == expected
    (tmp_path / "other").mkdir()
    namesake = from_text(tmp_path / "other" / "c.db", "in_d 1")
    stackview("note", namesake, "--save-bookmark", "a", "--recording", 1)
    both = merged(tmp_path / "both.db", namesake, fleet)
    assert selected_by_bookmarks(both) == expected | {"a": "d", "a#2": "a"}


@pytest.mark.parametrize("options", [[], ["--redact"]])
def test_bookmarks_follow_their_recordings_through_a_cut(fleet, tmp_path, options):
    cut = tmp_path / "cut.db"
    stackview("share", fleet, "-o", cut, "--recording", 2, "--recording", 3, *options)
    assert selected_by_bookmarks(cut) == dict(file="c", own="c", b="b", ac="c", name="c", host="c")
    assert "bookmark 'a' was left out" in stackview("info", cut).stdout


def test_a_bookmark_follows_its_event_to_a_new_name(tmp_path):
    first = from_text(tmp_path / "a.db", "in_a 1")
    second = from_text(tmp_path / "b.db", "in_b 0.5")
    [[event]] = query(second, "SELECT name FROM event")
    stackview("note", second, "--save-bookmark", "mine", "--event", event)
    assert selected_by_bookmarks(merged(tmp_path / "both.db", first, second)) == {"mine": "b"}
