"""Several programs use one database at once. STACKVIEW_ROUNDS repeats each test."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import STACKVIEW, folded, stackview
from terminal import DELETE, DOWN, ENTER, Terminal

ANN = {"USER": "ann", "SUDO_USER": ""}


@pytest.fixture(params=range(int(os.environ.get("STACKVIEW_ROUNDS", 1))))
def database(tmp_path):
    stackview("import", "-", input="main;first 1\n", cwd=tmp_path)
    return tmp_path / "perf.db"


def query(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        return [row[0] for row in connection.execute(statement)]


def note_lines(database):
    return [line for text in query(database, "SELECT text FROM note") for line in text.split("\n")]


def start(*arguments, **options):
    return subprocess.Popen([STACKVIEW, *arguments], stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    errors = process.communicate()[1]
    return process.returncode, errors


def note_as(user, database, *arguments):
    stackview("note", database, *arguments, env={**os.environ, **ANN, "USER": user})


def test_notes_and_bookmarks_left_at_once_are_all_kept(database):
    words = [str(number) for number in range(10)]
    writers = [start("note", database, word, "--save-bookmark", word) for word in words]
    assert [finish(writer) for writer in writers] == [(0, "")] * 10
    assert sorted(note_lines(database)) == words
    assert sorted(query(database, "SELECT name FROM bookmark")) == words


def test_the_browser_adds_to_a_note_from_the_shell(database):
    with Terminal(database, "--function", "first", env=ANN) as browser:
        note_as("ann", database, "--at", "first", "from the shell")
        browser.press("m", "from the browser", ENTER)
        browser.wait_for("Saved the note")
    assert note_lines(database) == ["from the shell", "from the browser"]


def test_the_browser_removes_only_the_note_that_it_showed(database):
    note_as("ben", database, "ben's")
    note_as("ann", database, "seen")
    with Terminal(database, env=ANN) as browser:
        browser.press("b", DOWN)
        assert "ben's" in browser.cursor_line()
        browser.press(DELETE)
        browser.wait_for("only its author")
        note_as("ann", database, "unseen")
        browser.press("b", DELETE)
        browser.wait_for("changed meanwhile")
        assert note_lines(database) == ["ben's", "seen", "unseen"]
        browser.press("b", DELETE)
        browser.wait_for("Removed")
    assert note_lines(database) == ["ben's"]


def test_the_browser_leaves_no_note_in_a_database_that_replaced_its_own(database):
    with Terminal(database) as browser:
        stackview("import", "-", "-o", database, input="main;second 2\n")
        browser.press("m", "about the first", ENTER)
        browser.wait_for("replaced meanwhile")
    assert note_lines(database) == []


def start_import(database):
    """It has checked its output once it has read more than a pipe holds."""
    process = start("import", "-", "-o", database, stdin=subprocess.PIPE)
    process.stdin.write("main;second 1\n" * 20000)
    process.stdin.flush()
    return process


@pytest.mark.parametrize("addition", [["mine"], ["--save-bookmark", "mine"]])
@pytest.mark.parametrize("is_new", [False, True])
def test_a_database_that_gains_a_note_during_an_import_stays(database, addition, is_new):
    output = database.with_name("other.db") if is_new else database
    importer = start_import(output)
    if is_new:
        shutil.copy(database, output)
    stackview("note", output, *addition)
    status, errors = finish(importer)
    assert status == 1 and "--force" in errors and f"{output}.new" in errors
    assert "mine" in stackview("note", output).stdout
    assert folded(output) == {("main", "first"): 1}
    assert folded(f"{output}.new") == {("main", "second"): 20000}


def test_notes_that_race_the_end_of_an_import_are_kept_or_refused(database):
    importer = start_import(database)
    writers = [start("note", database, "0")]
    importer.stdin.close()
    importer.stdin = None
    writers += [start("note", database, str(number)) for number in range(1, 5)]
    ends = [finish(writer) for writer in writers]
    finish(importer)
    assert all(status == 0 or "replaced meanwhile" in errors for status, errors in ends), ends
    assert sorted(note_lines(database)) == [str(at) for at, end in enumerate(ends) if end[0] == 0]
    for file in database.parent.iterdir():
        assert query(file, "PRAGMA integrity_check") == ["ok"]


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_shell_in_wal_mode_loses_no_row_to_an_import(database, force):
    old, alone = database.with_name("perf.db.old"), database.with_name("alone.db")
    with closing(sqlite3.connect(database, isolation_level=None)) as shell:
        shell.executescript("PRAGMA journal_mode = WAL; CREATE TABLE mine AS SELECT 'before' AS a")
        stackview("import", "-", "-o", database, *force, input="main;second 2\n")
        shell.execute("INSERT INTO mine VALUES ('after')")
    shutil.copy(old, alone)
    assert "before" in query(alone, "SELECT a FROM mine")
    assert query(old, "SELECT a FROM mine") == ["before", "after"]
    assert folded(old) == {("main", "first"): 1}
    assert folded(database) == {("main", "second"): 2}


def test_a_note_that_is_only_in_the_log_counts(database):
    with closing(sqlite3.connect(database, isolation_level=None)) as shell:
        shell.execute("PRAGMA journal_mode = WAL")
        importer = start_import(database)
        shell.execute("INSERT INTO note (text) VALUES ('mine')")
        assert finish(importer)[0] == 1
    assert note_lines(database) == ["mine"]
