"""A database that its user has worked on with sqlite3."""

import pytest
from harness import folded, run, stackview

SAMPLES = 9000


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A sample each millisecond, in `even` and `odd` by turns."""
    database = tmp_path_factory.mktemp("edits") / "original.db"
    text = "".join(
        f"p 7 {1 + at / 1000:.6f}: 10 cycles:\n\t1 {('even', 'odd')[at % 2]} (/p)\n\n"
        for at in range(SAMPLES)
    )
    stackview("import", "-", "-o", database, input=text)
    return database


@pytest.fixture
def database(original, tmp_path):
    (tmp_path / "a.db").write_bytes(original.read_bytes())
    return tmp_path / "a.db"


def assert_works(database):
    whole = {("p", "even"): SAMPLES / 2, ("p", "odd"): SAMPLES / 2}
    assert folded(database) == folded(database, "--time", "0-100") == whole
    assert stackview("export", database).stderr == ""
    stackview("note", database, "Mine", "--save-bookmark", "view")
    assert "Mine" in stackview("note", database).stdout


@pytest.mark.parametrize(
    "statements",
    [
        "CREATE INDEX i ON function(name) ;",
        "create unique index if not exists main.i on FUNCTION ( id , name desc ) -- (why)\n;",
        "CREATE INDEX i ON sample(time) WHERE weight > (1 + 1); CREATE INDEX j ON format(-version)",
        "CREATE INDEX i ON function(lower(name)); CREATE INDEX j ON stack((parent + 1)); ANALYZE",
        "CREATE INDEX i ON function(name COLLATE uint, sha3(name)) WHERE name REGEXP 'e'",
        "CREATE INDEX i ON note(lower(text)) WHERE path = ''; CREATE INDEX j ON bookmark(name) ;",
        "CREATE INDEX i ON function(json_quote(name)); CREATE INDEX j ON note(json_valid(text))",
        "CREATE TABLE mine (a, b AS (a ->> 'b')); CREATE INDEX i ON mine(json_extract(a, '$.c'))",
        "CREATE TABLE stackXtotal (a CHECK (a > 0)); CREATE VIRTUAL TABLE words USING fts5(a)",
        "PRAGMA page_size = 65536; VACUUM",
        "PRAGMA journal_mode = WAL",
    ],
)
def test_what_a_user_adds_changes_nothing(database, statements):
    run("sqlite3", "-bail", database, statements)
    assert_works(database)
    assert run("sqlite3", database, "PRAGMA integrity_check").stdout == "ok\n"


@pytest.mark.parametrize("column", ["sha3(text)", "length(hex(zeroblob(9000000)) || text)"])
def test_an_index_that_cannot_be_kept_up_is_named(database, column):
    run("sqlite3", database, f"CREATE INDEX i ON note({column})")
    assert "an index on table note" in stackview("note", database, "Mine", status=1).stderr


def restore(database, *changes):
    restored = database.with_name("restored.db")
    run("sqlite3", "-bail", restored, input=run("sqlite3", database, *changes, ".dump").stdout)
    return restored


def test_a_restored_dump_opens(database):
    assert_works(restore(database))


def test_a_restored_dump_of_a_later_format_is_refused(database):
    restored = restore(database, "UPDATE format SET version = 77")
    assert "format 77" in stackview("info", restored, status=1).stderr


def test_another_program_s_database_is_refused(tmp_path):
    run(
        "sqlite3", tmp_path / "a.db", "CREATE TABLE format (version); INSERT INTO format VALUES (1)"
    )
    assert "not a stackview database" in stackview("info", tmp_path / "a.db", status=1).stderr


WARNING = "samples edited by hand"


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM sample WHERE id > 8500",
        "DELETE FROM sample WHERE id % 3 = 0",
        "DELETE FROM sample WHERE time < 5e9",
        "UPDATE sample SET weight = 11 WHERE id = 5000",
        "UPDATE sample SET total = 3 - total WHERE id = 5000",
        "UPDATE sample SET time = 1.5e9 WHERE id > 8000",
        "INSERT INTO sample (time, total, weight) SELECT time, total, weight FROM sample",
        "UPDATE stack_total SET samples = 7",
        "PRAGMA journal_mode = WAL; DELETE FROM sample WHERE id = 9000",
    ],
)
def test_edited_samples_are_announced_and_time_ranges_count_what_is_there(database, edit):
    run("sqlite3", database, edit)
    assert WARNING in stackview("report", database).stdout
    count = run("sqlite3", database, "SELECT count(*) FROM sample WHERE time BETWEEN 1e9 AND 7e9-1")
    assert sum(folded(database, "--time", "1-7").values()) == int(count.stdout)


@pytest.mark.parametrize("copying", [".backup copy.db", "VACUUM INTO 'copy.db'", ".clone copy.db"])
def test_a_copy_of_edited_samples_warns_too(database, copying):
    run("sqlite3", database, "DELETE FROM sample", copying, cwd=database.parent)
    assert WARNING in stackview("report", database.with_name("copy.db")).stdout


def test_a_merge_keeps_the_warning_once(database):
    run("sqlite3", database, "DELETE FROM sample WHERE id < 10")
    merged = database.with_name("merged.db")
    stackview("merge", database, "-o", merged)
    assert stackview("report", merged).stdout.count(WARNING) == 1
    stackview("note", merged, "Mine")
    assert stackview("report", merged).stdout.count(WARNING) == 1


def test_totals_from_folded_text_need_no_samples(database):
    other, merged = database.with_name("other.db"), database.with_name("merged.db")
    stackview("import", "-", "-o", other, input="main 2.5")
    stackview("merge", database, other, "-o", merged)
    stackview("note", merged, "Mine")
    assert WARNING not in stackview("report", merged).stdout
