"""What the tests of the different inputs share."""

import collections
import contextlib
import os
import re
import sqlite3
import subprocess
from pathlib import Path

from harness import PROGRAMS, SOURCE, compile_program, run

CORPUS = Path(os.environ.get("STACKVIEW_CORPUS", SOURCE.parent / "shared" / "corpus"))


def build_situations(directory):
    flags = ["-O2", "-g", "-pthread", "-fno-optimize-sibling-calls", "-fno-omit-frame-pointer"]
    return compile_program("gcc", PROGRAMS / "situations.c", directory / "prog", *flags, "-ldl")


def query(database, sql):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def event_totals(database):
    """(samples, weight) by event."""
    rows = query(database, "SELECT event, sum(samples), sum(weight) FROM whole_stacks GROUP BY 1")
    return {event: (samples, weight) for event, samples, weight in rows}


def event_totals_by_perf(recording):
    script = run(
        "perf", "script", "-G", "-F", "event,period", "-i", recording, stdin=subprocess.DEVNULL
    )
    periods = collections.defaultdict(list)
    for period, event in re.findall(r"^ +(\d+) +(\S+): ", script.stdout, re.MULTILINE):
        periods[event].append(int(period))
    return {event: (len(values), sum(values)) for event, values in periods.items()}


def ending_in(stacks, *leaf):
    """The stacks that end with these names; there must be some."""
    found = [stack for stack in stacks if stack[-len(leaf) :] == leaf]
    assert found, f"no stack ends in {leaf}: {stacks}"
    return found
