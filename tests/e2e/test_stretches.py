"""A long recording's stored sums give what its samples give."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import folded, stackview

SAMPLES, PERIOD = 2_100_000, 1000


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """Sample N is at N microseconds, in f0, f1 or f2 by turns. Only thread 8 runs f2."""
    directory = tmp_path_factory.mktemp("stretches")
    text = "".join(
        f"p {7 + n // 2} 1.{n:06}: {PERIOD} cpu-clock:\n\t1 f{n} (/p)\n\n" for n in range(3)
    )
    stackview("import", "-", "-o", directory / "seed.db", input=text)
    with closing(sqlite3.connect(directory / "seed.db")) as connection:
        connection.executescript(
            f"""DELETE FROM sample;
            WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT {SAMPLES})
            INSERT INTO sample (time, total, weight) SELECT n * 1000, 1 + n % 3, {PERIOD} FROM c;
            UPDATE stack_total SET samples = {SAMPLES // 3}, weight = {SAMPLES // 3 * PERIOD};
            UPDATE recording SET duration = {SAMPLES * 1000};"""
        )
    stackview("merge", directory / "seed.db", "-o", directory / "long.db")
    return directory / "long.db"


def changed(long, tmp_path, statement, keeps_seal):
    copy = shutil.copyfile(long, tmp_path / "changed.db")
    with closing(sqlite3.connect(copy)) as connection:
        connection.executescript(statement)
    if keeps_seal:
        with open(copy, "r+b") as file:
            for offset in (24, 92):
                file.seek(offset)
                file.write(b"StkV")
    return copy


@pytest.mark.parametrize("start, end", [(0, SAMPLES), (5, 2_048_001), (63_999, 1_024_000)])
def test_a_range_counts_each_of_its_samples_once(long, start, end):
    counts = folded(long, "--time", f"{start}us-{end}us", "--weight", "samples", "--group", "none")
    assert counts == {(f"f{n % 3}",): len(range(n, end, 3)) for n in range(start, start + 3)}


def test_the_timeline_is_the_same_without_them(long, tmp_path):
    plain = changed(long, tmp_path, "DROP TABLE stretch", keeps_seal=True)
    for options in ([], ["--weight", "samples"], ["--thread", "8"], ["--focus", "f1"]):
        report = ["--view", "timeline", "--format", "json", *options]
        timelines = [stackview("report", file, *report).stdout for file in (long, plain)]
        assert timelines[0].replace(str(long), str(plain)) == timelines[1]


def test_damaged_sums_are_refused_or_in_an_edited_file_passed_over(long, tmp_path):
    damage = "UPDATE stretch SET sums = x'0101ff'"
    damaged = changed(long, tmp_path, damage, keeps_seal=True)
    for options in (["--time", "0-2"], ["--view", "timeline"]):
        assert "table stretch" in stackview("report", damaged, *options, status=1).stderr
    edited = changed(long, tmp_path, damage, keeps_seal=False)
    assert folded(edited, "--time", "0-2") == folded(long, "--time", "0-2")
