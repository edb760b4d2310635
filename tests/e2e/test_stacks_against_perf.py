"""Live recordings of the sample programs, sample by sample against `perf script`."""

import contextlib
import functools
import shutil
import sqlite3
from pathlib import Path

import pytest
from harness import import_recording, perf_stacks, record, run, stackview
from sample_programs import sample_program

INSTRUCTION, RETURN = 0, 1
ELF_ADDRESSING = 0


@functools.cache
def segments(path):
    """(address, file offset, size) of each loaded segment, from readelf."""
    lines = run("readelf", "-lW", path).stdout.splitlines()
    rows = [line.split() for line in lines if line.split()[:1] == ["LOAD"]]
    return [(int(row[2], 16), int(row[1], 16), int(row[4], 16)) for row in rows]


def file_offset(path, address):
    return next(
        address - start + offset
        for start, offset, size in segments(path)
        if start <= address <= start + size
    )


def our_stacks(database, mode):
    """Each sample's recorded frames, leaf first, as perf prints them: by file offset, and one byte
    before a return address that it unwound itself."""
    with contextlib.closing(sqlite3.connect(database)) as db:
        places = {}
        for id, kind, address, path, addressing in db.execute(
            "SELECT l.id, l.kind, address, path, addressing"
            " FROM location l JOIN module m ON m.id = l.module"
        ):
            if addressing == ELF_ADDRESSING and path.startswith("/"):
                address = file_offset(path, address)
            places[id] = (path, address - (mode == "dwarf" and kind == RETURN))
        nodes = {id: rest for id, *rest in db.execute("SELECT id, parent, location FROM stack")}
        for (node,) in db.execute(
            "SELECT stack FROM sample s JOIN stack_total t ON t.id = s.total ORDER BY s.id"
        ):
            stack = []
            while node:
                node, location = nodes[node]
                stack += [places[location]] if location in places else []
            yield stack


def agrees(ours, theirs, mode):
    """Where perf's unwinder gives up, it often leaves one last frame that is no address."""
    if mode == "dwarf":
        while theirs and theirs[-1][0] == "[unknown]":
            theirs = theirs[:-1]
        return bool(theirs) and ours[: len(theirs)] == theirs
    return [place for place in ours if place[0] != "[unknown]"] == [
        place for place in theirs if place[0] != "[unknown]"
    ] and len(ours) == len(theirs)


@pytest.mark.parametrize("mode", ["dwarf", "fp"])
@pytest.mark.parametrize("language", ["c", "cpp", "rust"])
def test_stacks_equal_perfs(tmp_path, language, mode):
    recording = record(tmp_path / "perf.data", sample_program(language), 0.15, mode=mode, rate=5000)
    ours = list(our_stacks(import_recording(recording), mode))
    theirs = [[frame[:2] for frame in stack] for stack in perf_stacks(recording)]
    assert len(ours) == len(theirs) > 20
    differing = [pair for pair in zip(ours, theirs) if not agrees(*pair, mode)]
    print(f"{language} {mode}: {len(differing)} of {len(ours)} differ")
    assert len(differing) <= 0.01 * len(ours), differing[:3]


def test_a_database_needs_no_binary_recording_or_write_access(tmp_path):
    origin, elsewhere = tmp_path / "origin", tmp_path / "elsewhere"
    origin.mkdir()
    program = shutil.copy(sample_program("c"), origin)
    database = import_recording(record(origin / "perf.data", program, 0.1))
    before = stackview("report", "perf.db", cwd=origin).stdout
    elsewhere.mkdir()
    Path(shutil.copy(database, elsewhere)).chmod(0o444)
    shutil.rmtree(origin)
    assert stackview("report", "perf.db", cwd=elsewhere).stdout == before
    assert "main" in before and "words.c:" in before
    assert [file.name for file in elsewhere.iterdir()] == ["perf.db"]


@pytest.mark.parametrize("mode", ["dwarf", "fp"])
def test_the_database_is_the_same_whatever_the_jobs(tmp_path, mode):
    recording = record(tmp_path / "perf.data", sample_program("cpp"), 0.2, mode=mode, rate=10000)
    dumps = []
    for jobs in (1, 2, 7):
        with contextlib.closing(sqlite3.connect(import_recording(recording, "--jobs", jobs))) as db:
            dumps.append(list(db.iterdump()))
    assert dumps[0] == dumps[1] == dumps[2]
