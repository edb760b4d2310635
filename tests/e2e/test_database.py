"""The database as a file that must stay whole, and as an SQL interface."""

import collections
import os
import re
import resource
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import SOURCE, STACKVIEW, folded, import_recording, record, run, stackview, unavailable
from sample_programs import sample_program

SMALL = "main;f;f;f 6\nmain;f;g;f 3\nmain 1\n"


def script_text(samples):
    return "".join(
        f"p 7 {1 + at / 1000:.6f}: 1 cycles:\n\t{at % 50:x} f{at % 50} (/p)\n\n"
        for at in range(samples)
    )


def sql(database, query):
    rows = run("sqlite3", "-readonly", "-bail", "-separator", "\t", database, query).stdout
    return [row.split("\t") for row in rows.splitlines()]


@pytest.fixture
def earlier(tmp_path):
    database = tmp_path / "out.db"
    stackview("import", "-", "-o", database, input=SMALL)
    return database


def start_import(database):
    """An import that has opened its output and taken many samples, and waits for more."""
    command = [STACKVIEW, "import", "-", "-o", database, "--force"]
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdin.write(script_text(20000))
    process.stdin.flush()
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_import_leaves_the_earlier_database_and_nothing_else(earlier, number):
    before = earlier.read_bytes()
    with start_import(earlier) as process:
        process.send_signal(number)
        process.communicate()
    assert process.returncode != 0
    assert earlier.read_bytes() == before
    assert os.listdir(earlier.parent) == [earlier.name]


def test_two_imports_at_once_each_write_a_whole_database(earlier):
    with start_import(earlier) as first, start_import(earlier) as second:
        first.stdin.close()
        second.stdin.close()
    assert first.returncode == second.returncode == 0
    assert sql(earlier, "PRAGMA integrity_check; SELECT count(*) FROM sample") == [
        ["ok"],
        ["20000"],
    ]
    assert sorted(os.listdir(earlier.parent)) == ["out.db", "out.db.old"]


def test_a_limit_on_file_size_is_an_error_like_any_other(earlier):
    before = earlier.read_bytes()
    done = stackview(
        *("import", "-", "-o", earlier, "--force"),
        input=script_text(20000),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000)),
        status=1,
    )
    assert "File too large" in done.stderr
    assert earlier.read_bytes() == before


def in_own_mounts(script, *arguments, **options):
    unshare = ("unshare", "--map-root-user", "--mount")
    if run(*unshare, "true", status=None).returncode:
        unavailable("user namespaces are not permitted")
    return run(*unshare, "sh", "-ec", script, "sh", *arguments, **options)


def test_a_full_disk_leaves_the_earlier_database(earlier, tmp_path):
    script = """mkdir small; mount -t tmpfs -o size=300k tmpfs small; cp out.db small/
        "$1" import - -o small/out.db --force || echo "status $?"
        cmp out.db small/out.db; ls -A small"""
    done = in_own_mounts(script, STACKVIEW, cwd=tmp_path, input=script_text(20000))
    assert done.stdout == "status 1\nout.db\n"
    assert "No space left on device" in done.stderr


def test_a_read_only_file_opens_and_refuses_notes(earlier, tmp_path):
    script = """mount --bind -o ro . "$PWD"; cd "$PWD"
        "$1" export out.db --format folded; "$1" note out.db hello"""
    done = in_own_mounts(script, STACKVIEW, cwd=tmp_path, status=1)
    assert "main;f;f;f 6" in done.stdout
    assert "read-only" in done.stderr


def test_a_note_cut_short_by_a_crash_is_rolled_back(earlier):
    crash = ["PRAGMA cache_size = 1", "BEGIN", "DELETE FROM stack_total"]
    crash += ["INSERT INTO note (text) VALUES (hex(zeroblob(900000)))", ".system kill -9 $PPID"]
    run("sqlite3", earlier, *crash, status=-signal.SIGKILL)
    assert earlier.with_name("out.db-journal").exists()
    assert sum(folded(earlier).values()) == 10


def test_a_newer_format_is_refused_with_both_versions(earlier):
    run("sqlite3", earlier, "PRAGMA user_version = 77")
    assert re.search(r"format 77\b.*format \d+;", stackview("info", earlier, status=1).stderr)


def test_a_view_named_like_a_table_is_not_run(earlier):
    endless = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT * FROM n"
    run("sqlite3", earlier, f"DROP TABLE stack; CREATE VIEW stack AS {endless}")
    assert "is damaged" in stackview("report", earlier, status=1).stderr


def test_under_sudo_the_invoking_user_owns_the_file(tmp_path):
    sudo = os.environ | {"SUDO_UID": "4321", "SUDO_GID": "4322"}
    stackview("import", "-", "-o", tmp_path / "out.db", input=SMALL, env=sudo)
    status = (tmp_path / "out.db").stat()
    expected = (4321, 4322) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    assert (status.st_uid, status.st_gid) == expected


def test_top_functions_counts_recursion_once(earlier):
    rows = sql(earlier, "SELECT function, self_samples, total_samples FROM top_functions")
    assert rows == [["f", "9", "9"], ["main", "1", "10"], ["g", "0", "3"]]


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    recording = tmp_path_factory.mktemp("sql") / "perf.data"
    return import_recording(record(recording, sample_program("c"), 0.15, rate=10000))


def test_views_agree_with_perf_and_with_the_export(words):
    script = run("perf", "script", "-i", words.with_suffix(".data"), "-F", "period", "-G").stdout
    periods = [int(word) for word in script.split()]
    expected = [[str(len(periods)), str(sum(periods))]]
    assert sql(words, "SELECT count(*), sum(weight) FROM samples_over_time") == expected
    assert sql(words, "SELECT sum(samples), sum(weight) FROM whole_stacks") == expected
    assert sql(words, "SELECT sum(self_samples), sum(self_weight) FROM top_functions") == expected

    exported = folded(words, "--stacks", "recorded", "--names", "full", "--group", "none")
    stacks = collections.Counter()
    for stack, samples in sql(words, "SELECT stack, samples FROM whole_stacks"):
        stacks[tuple(stack.split(";"))] += int(samples)
    named = {stack: count for stack, count in stacks.items() if "[unknown]" not in stack}
    assert any("find_word" in stack for stack in named)
    assert sql(words, "SELECT 1 FROM stack_frames WHERE inlined LIMIT 1")
    assert named.items() <= exported.items()


MANUAL = (SOURCE / "docs" / "database.md").read_text()
EXAMPLES = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("query", EXAMPLES)
def test_the_example_queries_give_rows(words, query):
    assert sql(words, query)


def steps_taken(database, query):
    """SQLite's own count of its work, in hundreds."""
    steps = []
    with closing(sqlite3.connect(database)) as connection:
        connection.set_progress_handler(lambda: steps.append(None), 100)
        connection.execute(query).fetchall()
    return len(steps)


def test_views_and_examples_take_work_in_proportion_to_the_profile(tmp_path):
    for size in (200, 800):
        text = "".join(
            f"p {n} 1.{n:06}: 1 e:\n\t1 f{n} (/p)\n\t2 main (/p)\n\n" for n in range(size)
        )
        stackview("import", "-", "-o", tmp_path / f"{size}.db", input=text)
    views = sql(tmp_path / "200.db", "SELECT name FROM sqlite_schema WHERE type = 'view'")
    for query in [*EXAMPLES, *(f"SELECT * FROM {view}" for [view] in views)]:
        small, large = (steps_taken(tmp_path / f"{size}.db", query) for size in (200, 800))
        assert large < 5 * small, query


def test_every_table_view_and_column_is_documented(words):
    query = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
    for table, column in sql(words, query):
        row = re.search(rf"^\| `{table}` \|.*", MANUAL, re.MULTILINE)
        assert row and (column == "id" or f"`{column}`" in row[0]), (table, column)
