"""Several programs use one database at once. STACKVIEW_ROUNDS repeats each test."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import STACKVIEW, stackview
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
