"""Every database format that was ever released still opens, whole."""

import collections
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import SOURCE, folded, run, stackview, stackview_json

KEPT = sorted((SOURCE / "tests" / "e2e" / "formats").glob("*.db"), key=lambda path: int(path.stem))
VIEWS = ["stack_frames", "top_functions", "top_lines", "whole_stacks", "samples_over_time"]


@pytest.fixture(params=KEPT, ids=lambda path: path.name)
def kept(request, tmp_path):
    """A read-only copy, with perf's samples by function and its sum of periods."""
    database = tmp_path / request.param.name
    shutil.copy(request.param, database)
    database.chmod(0o444)
    samples, weight = collections.Counter(), 0
    for line in request.param.with_suffix(".txt").read_text().splitlines():
        count, period, function = line.split()
        samples[function] += int(count)
        weight += int(count) * int(period)
    yield database, samples, weight
    assert database.read_bytes() == request.param.read_bytes()


def test_totals_and_samples_are_those_of_perf(kept):
    database, samples, _ = kept
    assert stackview_json("info", database, "--json")["samples"] == samples.total()
    for options in ([], ["--time", "0-100"]):
        leaves = collections.Counter()
        for stack, count in folded(database, "--inline", "off", *options).items():
            leaves[stack[-1]] += count
        assert leaves.total() == samples.total()
        for function in ("find_word", "by_count", "generate_text"):
            assert leaves[function] == samples[function] > 0


def test_notes_verdicts_and_annotations_are_there(kept):
    database, _, _ = kept
    notes = stackview("note", database).stdout
    assert "Sorting costs most." in notes and "Note on find_word (ann" in notes
    assert "hash_word" in stackview("report", database, "--min-percent", "0").stdout
    assert "hash_word" not in stackview("report", database, "--bookmark", "lookup").stdout
    assert folded(database) != folded(database, "--stacks", "recorded")
    assert "confirmed" in stackview("check", database).stdout
    listing = stackview("annotate", database, "find_word").stdout
    assert "hash_word(start, length)" in listing and "cmp" in listing
    assert "word" in stackview("report", database, "--view", "types").stdout


def test_views_keep_their_columns(kept, tmp_path):
    database, samples, weight = kept
    stackview("share", database, "-o", tmp_path / "new.db")
    for file in (database, tmp_path / "new.db"):
        totals = run("sqlite3", file, "SELECT sum(samples), sum(weight) FROM whole_stacks").stdout
        assert totals == f"{samples.total()}|{weight}\n"
    for view in VIEWS:
        columns = f"SELECT name FROM pragma_table_info('{view}')"
        then = run("sqlite3", database, columns).stdout
        assert then and run("sqlite3", tmp_path / "new.db", columns).stdout.startswith(then)


def read(path, query):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(query).fetchall()


def test_a_new_file_has_the_tables_that_format_1_readers_know_and_short_names(tmp_path):
    new = tmp_path / "new.db"
    stackview("share", KEPT[0], "-o", new)
    tables = "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name != 'short_name'"
    for query in (tables, "PRAGMA user_version"):
        assert read(new, query) == read(KEPT[0], query), "see docs/database.md, Versions"
    assert read(new, "SELECT version FROM format") == [(int(KEPT[-1].stem),)]


def test_a_note_leaves_the_format_as_it_is(kept, tmp_path):
    database, _, _ = kept
    noted = shutil.copyfile(database, tmp_path / "noted.db")
    stackview("note", noted, "Years later", "--save-bookmark", "later")
    assert "Years later" in stackview("note", noted).stdout
    for query in ("SELECT sql FROM sqlite_schema", "SELECT * FROM format", "PRAGMA user_version"):
        assert read(noted, query) == read(database, query)
