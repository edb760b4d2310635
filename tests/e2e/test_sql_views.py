"""The views of repaired stacks say what the reports say, and stored totals what a walk says."""

import collections
import random
import sqlite3
from contextlib import closing

import pytest
from harness import SOURCE, folded, stackview

KEPT = SOURCE / "tests" / "e2e" / "formats" / "1.db"
RELEASED_VIEWS = ["stack_frames", "top_functions", "top_lines", "whole_stacks", "samples_over_time"]


def query(database, sql):
    with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def function_totals(stacks):
    totals = collections.defaultdict(lambda: [0, 0])
    for stack, samples in stacks.items():
        totals[stack[-1]][0] += samples
        for function in set(stack):
            totals[function][1] += samples
    return {function: tuple(pair) for function, pair in totals.items()}


def listed(database, view):
    rows = query(database, f"SELECT function, self_samples, total_samples FROM {view}")
    return {function: (own, total) for function, own, total in rows if function != "[unknown]"}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The kept profile, with random repairs on top of its real ones."""
    directory = tmp_path_factory.mktemp("views")
    stackview("share", KEPT, "-o", directory / "edited.db")
    with closing(sqlite3.connect(directory / "edited.db")) as connection, connection:
        choose = random.Random(1)
        (locations,) = connection.execute("SELECT max(id) FROM location").fetchone()
        for _ in range(20):
            location = choose.randint(1, locations)
            connection.execute("INSERT INTO inferred (location) VALUES (?)", [location])
        for (edge,) in connection.execute("SELECT id FROM edge").fetchall():
            repair = choose.choice([0, 0, 1, 2, 99]), choose.randint(1, 17), choose.randint(0, 3)
            connection.execute(
                "UPDATE edge SET dropped = ?, first_inferred = ?, inferred_count = ? WHERE id = ?",
                [*repair, edge],
            )
    stackview("share", directory / "edited.db", "-o", directory / "small.db")
    return directory / "small.db"


def test_released_views_keep_their_rows(tmp_path):
    stackview("share", KEPT, "-o", tmp_path / "new.db")
    for view in RELEASED_VIEWS:
        rows = f"SELECT * FROM {view}"
        assert query(tmp_path / "new.db", rows) == query(KEPT, rows), view


def test_repaired_views_agree_with_the_export(small):
    exported = folded(small, "--group", "none")
    assert exported != folded(small, "--group", "none", "--stacks", "recorded")
    stacks, frames = collections.Counter(), collections.Counter()
    for stack, samples in query(small, "SELECT stack, samples FROM repaired_stacks"):
        stacks[tuple(stack.split(";"))] += samples
    assert stacks == exported

    paths = collections.defaultdict(list)
    columns = "total_id, samples, function, depth"
    for total, samples, function, depth in query(small, f"SELECT {columns} FROM repaired_frames"):
        assert depth == len(paths[total, samples])
        paths[total, samples].insert(0, function)
    for (_, samples), path in paths.items():
        frames[tuple(path)] += samples
    assert frames == exported

    expected = function_totals(exported)
    expected.pop("[unknown]", None)
    assert listed(small, "repaired_functions") == expected


def test_a_large_profile_s_stored_totals_are_those_of_a_walk(small, tmp_path):
    ((totals,),) = query(small, "SELECT count(*) FROM stack_total")
    copies, large = 20000 // totals + 1, tmp_path / "large.db"
    stackview("merge", *[small] * copies, "-o", large)
    assert query(large, "SELECT 1 FROM function_total LIMIT 1")
    for view in ("top_functions", "repaired_functions"):
        walked = query(small, f"SELECT * FROM {view}")
        expected = [(*row[:3], *(copies * number for number in row[3:])) for row in walked]
        assert query(large, f"SELECT * FROM {view}") == expected


def test_stored_totals_keep_events_apart_and_count_recursion_once(tmp_path):
    choose, text = random.Random(2), []
    events = {event: collections.Counter() for event in ("one", "two")}
    for at in range(25000):
        event, stack = choose.choice(list(events)), tuple(choose.choices("abcdefghij", k=7))
        events[event][stack] += 1
        frames = "".join(f"\t1 {name} (/p)\n" for name in reversed(stack))
        text.append(f"p 7 {1 + at / 1000:.6f}: 1 {event}:\n{frames}\n")
    database = tmp_path / "a.db"
    stackview("import", "-", "-o", database, input="".join(text))
    assert query(database, "SELECT 1 FROM function_total LIMIT 1")
    for event, stacks in events.items():
        for view in ("top_functions", "repaired_functions"):
            assert listed(database, f"{view} WHERE event = '{event}'") == function_totals(stacks)


def test_instantiations_share_a_short_name(tmp_path):
    database = tmp_path / "a.db"
    stackview("import", "-", "-o", database, input="main;sort<int>(int*) 2\nmain;sort<A>(A*) 3\n")
    assert len(listed(database, "top_functions")) == 3
    assert listed(database, "repaired_functions") == {"sort": (5, 5), "main": (0, 5)}
