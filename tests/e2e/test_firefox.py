"""The Firefox Profiler's format, read by that project's command-line client."""

import collections
import contextlib
import gzip
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import (
    import_recording,
    npm_file,
    record,
    require,
    require_recording,
    run,
    stackview,
    stackview_json,
)
from sample_programs import sample_program


@contextlib.contextmanager
def profiler(path):
    """The daemon listens on a socket in a directory of our own, whose path must be short. We start
    it ourselves, since `load` gives it only half a second to come up."""
    client = ["node", npm_file("@firefox-devtools/profiler-cli/dist/profiler-cli.js")]
    require("node")
    with tempfile.TemporaryDirectory() as directory:
        environment = os.environ | {"PROFILER_CLI_SESSION_DIR": directory}
        daemon = subprocess.Popen([*client, "--daemon", path, "--session", "s"], env=environment)
        log = Path(directory, "s.log")

        def ask(*words):
            done = run(*client, *words, "--json", "--session", "s", env=environment)
            return json.loads(done.stdout)

        try:
            while "Profile loaded" not in (said := log.read_text() if log.exists() else ""):
                assert daemon.poll() is None and "[ERROR]" not in said, said
                time.sleep(0.05)
            yield ask
        finally:
            daemon.terminate()
            daemon.wait()


def export(profile, output, *options):
    stackview("export", profile, "--format", "firefox", "-o", output, "--force", *options)
    return output


def load(path):
    return json.loads(path.read_text())


def stacks(document):
    """Weights by stack, in which an inferred frame has a star."""
    shared, sums = document["shared"], collections.Counter()
    frames, table = shared["frameTable"], shared["stackTable"]

    def names(stack):
        if stack is None:
            return ()
        frame = table["frame"][stack]
        name = shared["stringArray"][shared["funcTable"]["name"][frames["func"][frame]]]
        category = document["meta"]["categories"][frames["category"][frame]]["name"]
        return (*names(table["prefix"][stack]), name + "*" * (category == "Inferred"))

    for thread in document["threads"]:
        for stack, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"]):
            sums[names(stack)] += weight
    return sums


def test_the_profiler_reports_the_same_functions(tmp_path):
    recorded = import_recording(record(tmp_path / "perf.data", sample_program("c"), "0.2"))
    output = export(recorded, tmp_path / "out.json.gz")
    assert gzip.decompress(output.read_bytes()) == export(recorded, tmp_path / "out").read_bytes()
    every_row = ["--view", "flat", "--format", "json", "--min-percent", "0"]
    ours = stackview_json("report", recorded, *every_row)["rows"]
    with profiler(output) as ask:
        theirs = ask("thread", "functions", "--limit", "10000")["functions"]
        tree = json.dumps(ask("thread", "samples-top-down", "--max-lines", "1000"))
    assert sorted(
        (row["name"], round(row["selfSamples"] * 1e6), round(row["totalSamples"] * 1e6))
        for row in theirs
    ) == sorted((row["name"], row["self"]["weight"], row["total"]["weight"]) for row in ours)
    assert "hash_word" in tree and '"inlineStatus": "inlined"' in tree


SCRIPT = """\
app 7/7 1.000: 1000000 cpu-clock:
\t10 work (/bin/app)

helper 7/8 1.001: 1000000 cpu-clock:
\t20 help (/bin/app)

app 7/7 1.004: 2000000 cpu-clock:
\t30 finish (/bin/app)

"""


def test_threads_and_times_follow_the_filters(tmp_path):
    (tmp_path / "in.txt").write_text(SCRIPT)
    threads = load(export(tmp_path / "in.txt", tmp_path / "out"))["threads"]
    assert [
        (t["name"], t["tid"], t["isMainThread"], t["samples"]["time"], t["samples"]["weight"])
        for t in threads
    ] == [("app", "7", True, [0, 4], [1, 2]), ("helper", "8", False, [1], [1])]
    late = export(tmp_path / "in.txt", tmp_path / "out", "--time", "0.0005-1", "--drop", "help")
    assert (
        stacks(load(late)) == {("finish",): 2} and "help" not in load(late)["shared"]["stringArray"]
    )


def test_a_range_has_its_start_but_not_its_end(tmp_path):
    """In the script, the samples come after 0, 1 and 4 ms."""
    (tmp_path / "in.txt").write_text(SCRIPT)
    whole, part, span = import_recording(tmp_path / "in.txt"), tmp_path / "a.db", "0.001-0.004"
    stackview("share", whole, "--time", span, "-o", part)
    for file, *options in (whole, "--time", span), (part,):
        threads = load(export(file, tmp_path / "out", *options))["threads"]
        assert [(each["name"], each["samples"]["length"]) for each in threads] == [("helper", 1)]


def test_totals_without_times_load_and_repairs_have_a_category(tmp_path):
    (tmp_path / "in.folded").write_text("main;lost_[r];leaf 2.5\nmain 4\n")
    output = export(tmp_path / "in.folded", tmp_path / "out.json")
    assert stacks(load(output)) == {("main", "lost*", "leaf"): 2.5, ("main",): 4}
    with profiler(output) as ask:
        rows = ask("thread", "functions")["functions"]
    assert {row["name"]: row["totalSamples"] for row in rows} == dict(main=6.5, lost=2.5, leaf=2.5)


def test_waits_are_markers_with_stacks(tmp_path):
    require_recording()
    database = tmp_path / "sleep.db"
    stackview("record", "--wall", "-o", database, "--", "sleep", "0.3")
    with profiler(export(database, tmp_path / "out.json")) as ask:
        kinds = ask("thread", "markers")["byType"]
    longest = max((kind["topMarkers"][0] for kind in kinds), key=lambda wait: wait["duration"])
    assert longest["duration"] > 250 and longest["hasStack"]
    assert "sleep" in [kind["markerName"] for kind in kinds]
