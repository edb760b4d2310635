"""Wall time, against the clocks of programs whose waits are known."""

import collections
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import (
    PROGRAMS,
    STACKVIEW,
    compile_program,
    require_recording,
    run,
    stackview,
    stackview_json,
    unavailable,
)
from terminal import Terminal

CAUSES = "running lock condition sleep disk network pipe poll child page-fault preempted other"
BY_THREAD, FROM_OUTSIDE, BY_INTERRUPT, NEVER = 1, 2, 3, 4
BUILDS = {
    "c": ["gcc", "-O2", "-g", "-pthread", "-fno-omit-frame-pointer"],
    "cpp": ["g++", "-std=c++17", "-O2", "-g", "-pthread"],
    "rs": ["rustc", "--edition=2021", "-O", "-g"],
}
# By thread: its cause, and its object's name; "" for one on the heap.
KNOWN = {
    "c": {
        "global": ("lock", "cache_mu"),
        "field": ("lock", "server.shards[2].mutex"),
        "heap": ("lock", ""),
        "reader": ("lock", "server.index"),
        "writer": ("lock", "server.index"),
        "condition": ("condition", "server.filled"),
        **{name: (name, None) for name in ("sleep", "network", "pipe", "poll", "child")},
    },
    "cpp": {
        "global": ("lock", "shop::cache_mu"),
        "reader": ("lock", "shop::server.index"),
        "condition": ("condition", "shop::server.filled"),
        "sleep": ("sleep", None),
    },
    "rs": {
        "global": ("lock", "known_waits::CACHE"),
        "reader": ("lock", "known_waits::SERVER.index"),
        "writer": ("lock", "known_waits::SERVER.index"),
        "condition": ("condition", "known_waits::SERVER.filled"),
        "channel": ("condition", ""),
        "sleep": ("sleep", None),
    },
}
Span = collections.namedtuple(
    "Span", "tid thread start end cause object name ending waker stack waker_stack estimated"
)


def spans_of(database):
    with sqlite3.connect(database) as connection:
        connection.row_factory = sqlite3.Row

        def table(name):
            present = connection.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", [name])
            rows = connection.execute(f"SELECT * FROM {name}") if present.fetchone() else []
            return {row["id"]: dict(row) for row in rows}

        names = "event thread stack location frame function stack_total wait_object sample"
        events, threads, stacks, places, frames, functions, totals, objects, samples = map(
            table, names.split()
        )

    def text(stack):
        words = []
        while stack:
            frame = places[stacks[stack]["location"]]["frame"]
            while frame:
                words.append(functions[frames[frame]["function"]]["name"])
                frame = frames[frame]["caller"]
            stack = stacks[stack]["parent"]
        return ";".join(reversed(words))

    texts = {id: (text(row["stack"]), text(row.get("waker_stack"))) for id, row in totals.items()}
    return [
        Span(
            threads[total["thread"]]["tid"],
            threads[total["thread"]]["name"],
            (sample["time"] - sample["weight"]) / 1e9,
            sample["time"] / 1e9,
            CAUSES.split()[total["cause"] or 0],
            total.get("object"),
            objects.get(total.get("object"), {}).get("name"),
            total.get("ending"),
            threads.get(total.get("waker"), {}).get("name"),
            *texts[sample["total"]],
            total.get("estimated"),
        )
        for sample in samples.values()
        if events[(total := totals[sample["total"]])["event"]]["name"] == "wall"
    ]


def seconds(spans):
    return sum(span.end - span.start for span in spans)


def longest(spans, thread):
    own = [span for span in spans if span.thread == thread and span.cause != "preempted"]
    return max(own, key=lambda span: span.end - span.start)


def clocks_of(output):
    return [
        (name, int(tid), float(waited), float(lived))
        for name, tid, waited, lived in map(str.split, output.splitlines())
    ]


def check_known_waits(language, database, output, may_miss=False):
    spans = spans_of(database)
    clocks = [clock for clock in clocks_of(output) if clock[0] in KNOWN[language]]
    assert len(clocks) == len(KNOWN[language])
    for name, tid, waited, lived in clocks:
        own = sorted((span for span in spans if span.tid == tid), key=lambda span: span.start)
        assert all(abs(one.end - next.start) < 1e-9 for one, next in zip(own, own[1:])), name
        waits = [span for span in own if f"wait_{name}" in span.stack and span.cause != "running"]
        cause, lock = KNOWN[language][name]
        assert (longest(waits, name).cause, longest(waits, name).name) == (cause, lock), name
        # Without root, a wait has no stack if it ends before the recorder gets a CPU.
        missed = [span for span in own[1:] if may_miss and span.cause == "other" and not span.stack]
        assert 0.95 * waited - seconds(missed) < seconds(waits) < 1.05 * waited, name
        assert (own[0].cause, own[0].stack) == ("preempted", ""), name
        assert waits[-1].end - own[0].start < 1.02 * lived, name
        assert seconds(own) > 0.98 * lived - 0.02, name
        assert "[truncated]" not in longest(waits, name).stack, name
    if "writer" in KNOWN[language]:
        assert longest(spans, "reader").object == longest(spans, "writer").object
    return spans


def require_root():
    require_recording()
    if os.geteuid() != 0:
        unavailable("the scheduler's events need root")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("built")

    def build(language):
        compiler, *flags = BUILDS[language]
        program = directory / f"waits-{language}"
        source = PROGRAMS / f"known_waits.{language}"
        return program if program.exists() else compile_program(compiler, source, program, *flags)

    return build


@pytest.fixture(scope="module")
def recorded(built, tmp_path_factory):
    require_root()
    directory = tmp_path_factory.mktemp("recorded")
    done = stackview("record", "--wall", "--", built("c"), cwd=directory)
    return directory / "perf.db", done.stdout


def check_wakers(language, spans):
    for name in KNOWN[language].keys() - {"sleep", "child", "reader", "writer"}:
        assert "release_all" in longest(spans, name).waker_stack, name
    assert longest(spans, "sleep").ending == BY_INTERRUPT


def test_every_cause_in_c(recorded):
    spans = check_known_waits("c", *recorded)
    check_wakers("c", spans)
    assert longest(spans, "child").waker == "head"
    assert (longest(spans, "idle").ending, longest(spans, "idle").waker) == (NEVER, None)
    counts = collections.Counter(span.cause for span in spans if span.thread == "disk")
    for name, tid, waited, _ in clocks_of(recorded[1]):
        if name == "syncs":
            assert counts["disk"] >= waited / 2
        elif name == "faults":
            assert counts["page-fault"] >= waited
        elif name == "spin":
            own = [span for span in spans if span.tid == tid]
            assert seconds(span for span in own if span.cause == "running") >= 0.099
            runnable = [span for span in own if span.cause in ("running", "preempted")]
            assert seconds(runnable) > 0.8 * waited


@pytest.mark.parametrize("language", ["cpp", "rs"])
def test_the_standard_librarys_locks(built, language, tmp_path):
    require_root()
    done = stackview("record", "--wall", "--", built(language), cwd=tmp_path)
    check_wakers(language, check_known_waits(language, tmp_path / "perf.db", done.stdout))


@pytest.mark.parametrize("language", ["c", "rs"])
def test_an_ordinary_user_gets_stacks_and_causes(built, language):
    require_recording()
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        ours, program = (shutil.copy(path, directory) for path in (STACKVIEW, built(language)))
        options = {"cwd": directory, "env": {"HOME": directory}, **user}
        done = run(ours, "record", "--wall", "--", program, **options)
        spans = check_known_waits(language, Path(directory, "perf.db"), done.stdout, may_miss=True)
        assert "wakers not seen" in stackview("info", "perf.db", "--json", cwd=directory).stdout
    assert language != "c" or longest(spans, "child").waker == "head"


def test_threads_that_were_blocked_at_the_attach_have_stacks(built, tmp_path):
    require_root()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([built("c"), "stay"], cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        stackview("record", "--wall", "-p", process.pid, "--duration", "0.3", cwd=tmp_path)
        process.communicate()
    spans = spans_of(tmp_path / "perf.db")
    for name in KNOWN["c"].keys() - {"sleep"}:
        (span,) = (span for span in spans if span.thread == name)
        assert (span.cause, span.name, span.ending) == (*KNOWN["c"][name], NEVER)
        assert f"run_job;wait_{name}" in span.stack
        assert span.start == 0 and span.end >= 0.3


def test_perfs_recording_of_the_scheduler_gives_the_same(built, tmp_path):
    require_root()
    events = "cpu-clock/freq=997/,sched:sched_switch,sched:sched_waking"
    options = ["-q", "-N", "--no-bpf-event", "-m", "16M", "--switch-events", "--call-graph=dwarf"]
    done = run("perf", "record", *options, "-e", events, "-operf.data", built("c"), cwd=tmp_path)
    report = stackview_json("report", "perf.data", "--format", "json", cwd=tmp_path)
    assert report["event"].startswith("cpu-clock")
    check_wakers("c", check_known_waits("c", tmp_path / "perf.db", done.stdout))


def test_a_commands_life_begins_at_its_exec(tmp_path):
    """A long PATH puts off the exec, as a crowded machine does."""
    require_root()
    (tmp_path / "a").symlink_to("./" * 2000)
    path = ":".join(["a/" * 30] * 100) + ":" + os.environ["PATH"]
    run(STACKVIEW, "record", "--wall", "--", "sleep", "0.01", cwd=tmp_path, env={"PATH": path})
    first = min(spans_of(tmp_path / "perf.db"), key=lambda span: span.start)
    assert first.end - first.start < first.start


def test_a_fork_has_its_parents_command_line(tmp_path):
    require_root()
    script = "(:); (:); sleep 0.3; :"
    stackview("record", "--wall", "--", "sh", "-c", script, cwd=tmp_path)
    with sqlite3.connect(tmp_path / "perf.db") as connection:
        commands = connection.execute("SELECT command FROM process WHERE name = 'sh'").fetchall()
    assert commands == [(f"sh -c {script}",)] * 4


@pytest.mark.parametrize("pauses", [[0.02] * 3, [1]], ids=["for a while", "until they end"])
def test_a_missed_wake_up_is_not_from_outside(tmp_path, pauses):
    """Two processes answer each other while the recorder, being stopped, lets its buffers fill."""
    require_root()
    os.mkfifo(tmp_path / "back")
    loop = "i=0; while [ $((i += 1)) -lt 4000 ]; do {}; done".format
    ask, answer = loop("echo; read x <&3"), loop("read x; echo >&3")
    script = f"echo ready; exec 3<>back; {{ {ask}; }} | {{ {answer}; }}"
    command = [STACKVIEW, "record", "--wall", "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        for pause in pauses:
            recorder.send_signal(signal.SIGSTOP)
            time.sleep(pause)
            recorder.send_signal(signal.SIGCONT)
            time.sleep(0.001)
    endings = {span.ending for span in spans_of(tmp_path / "perf.db") if span.cause == "pipe"}
    assert BY_THREAD in endings and FROM_OUTSIDE not in endings


def weights(database, *options):
    lines = stackview("export", database, "--format", "folded", *options).stdout.splitlines()
    by_thread = collections.Counter()
    for line in lines:
        by_thread[line.split(";")[0].split(" ")[0]] += int(line.rsplit(" ", 1)[1])
    return by_thread


def test_the_parts_add_up_and_idle_threads_stand_apart(recorded):
    database = recorded[0]
    whole = weights(database, "--idle", "include")
    assert whole["idle"] / 1e9 == pytest.approx(
        seconds(span for span in spans_of(database) if span.thread == "idle")
    )
    del whole["idle"]
    assert weights(database) == whole
    assert weights(database, "--event=running") + weights(database, "--event=waiting") == whole
    assert {"global", "field", "heap"} <= weights(database, "--event=lock").keys()
    assert weights(database, "--time=0.2-0.5", "--event=lock")["global"] == 300_000_000
    assert "2 threads only wait for work" in stackview("report", database).stdout


@pytest.mark.parametrize("is_librarys", [True, False])
def test_a_thread_that_is_woken_is_idle_only_if_it_is_a_librarys(tmp_path, is_librarys):
    require_root()
    source, flags = PROGRAMS / "background.c", ["-O2", "-pthread", "-DLIBRARY"]
    if is_librarys:
        flags[2] = compile_program("gcc", source, tmp_path / "libbg.so", *flags, "-shared", "-fPIC")
    program = compile_program("gcc", source, tmp_path / "p", *flags, "-DPROGRAM")
    stackview("record", "--wall", "--", program, cwd=tmp_path)
    assert ("for work, left out" in stackview("report", tmp_path / "perf.db").stdout) == is_librarys


def test_the_browser_opens_on_it(recorded):
    with Terminal(recorded[0]) as terminal:
        terminal.wait_for("2 idle threads apart")
        terminal.wait_for("running")
        terminal.wait_for("waiting")
        assert re.search(r"· [\d.]+ s in all", terminal.lines()[0])
        assert "samples" not in terminal.text()
        terminal.send("~")
        terminal.wait_for("idle:include")


def test_findings_about_the_cpu_show_under_wall_time(tmp_path):
    require_recording()
    program = compile_program("gcc", PROGRAMS / "mistakes/scratch.c", tmp_path / "p", "-O2", "-g")
    stackview("record", "--wall", "--duration", "0.6", "--", program, cwd=tmp_path)

    def allocation(*event):
        report = stackview_json("report", "--view=summary", "--format=json", *event, cwd=tmp_path)
        return [found for found in report["findings"] if found["kind"] == "allocation"]

    with sqlite3.connect(tmp_path / "perf.db") as connection:
        (cpu,) = connection.execute("SELECT name FROM event WHERE name != 'wall'").fetchone()
    (expected,) = allocation("--event", cpu)
    assert allocation() == [{**expected, "basis": "of CPU time"}]
    assert not allocation("--event", "waiting")
    with Terminal(tmp_path / "perf.db") as terminal:
        terminal.wait_for(f"{expected['percent']:.0f}% of CPU time")


def exported_seconds(database, directory):
    """By each export, and by the report."""
    for name in ("x.pb.gz", "x.speedscope.json", "x.svg"):
        kind = {"gz": "pprof", "json": "speedscope", "svg": "svg"}[name.split(".")[-1]]
        stackview("export", database, "--format", kind, "-o", directory / name)
    folded = stackview("export", "x.pb.gz", "--format", "folded", cwd=directory).stdout
    profiles = json.loads((directory / "x.speedscope.json").read_text())["profiles"]
    assert {profile["unit"] for profile in profiles} == {"nanoseconds"}
    heading = stackview("report", database).stdout
    return {
        "pprof": sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines()) / 1e9,
        "speedscope": sum(sum(profile["weights"]) for profile in profiles) / 1e9,
        "svg": float(re.search(r"· ([\d.]+) s</text>", (directory / "x.svg").read_text())[1]),
        "report": float(re.search(r"wall, [\d,]+ spans, ([\d.]+) s in all", heading)[1]),
    }


def test_exports_have_the_reports_total(recorded, tmp_path):
    expected = seconds(span for span in spans_of(recorded[0]) if span.thread != "idle")
    for name, total in exported_seconds(recorded[0], tmp_path).items():
        rounding = 0.05 if name in ("svg", "report") else 0  # they print tenths of a second
        assert total == pytest.approx(expected, abs=rounding + 1e-5)


def test_last_keeps_the_end_of_every_wait(built, tmp_path):
    require_root()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    command = ["record", "--wall", "--last", "0.5", "--duration", "2", "--", built("c"), "stay"]
    with subprocess.Popen([STACKVIEW, *command], cwd=tmp_path, **pipes) as recorder:
        recorder.wait()
    spans = spans_of(tmp_path / "perf.db")
    for name in KNOWN["c"].keys() - {"sleep"}:
        (span,) = (span for span in spans if span.thread == name)
        assert (span.cause, span.name) == KNOWN["c"][name]
        assert (span.start, span.end) == pytest.approx((0, 0.5), abs=0.001)


def test_top_shows_a_wait_that_goes_on():
    require_root()
    with Terminal("top", "--wall", "--", "sleep", "30", ready="waiting") as terminal:
        terminal.wait_for("nanosleep")
        terminal.wait_for("s in all")


def test_waits_survive_sharing_and_merging(recorded, tmp_path):
    database, cut, both = recorded[0], tmp_path / "cut.db", tmp_path / "both.db"
    with sqlite3.connect(database) as connection:
        family = "SELECT p.name, c.command FROM process c JOIN process p ON p.id = c.parent"
        assert ("waits-c", "head -c 0001") in connection.execute(family).fetchall()
    stackview("share", database, "--redact", "--time", "0.2-", "-o", cut)
    assert b"head -c" not in cut.read_bytes()
    with sqlite3.connect(cut) as connection:
        columns = [row[1] for row in connection.execute("PRAGMA table_info(wait_object)")]
        if "address" in columns:
            assert not connection.execute("SELECT 1 FROM wait_object WHERE address").fetchall()
    locks = [span for span in spans_of(cut) if span.cause == "lock" and span.end - span.start > 0.3]
    assert len({span.object for span in locks}) == 4
    assert sum("release_all" in span.waker_stack for span in locks) >= 4
    stackview("merge", database, cut, "-o", both)
    assert seconds(spans_of(both)) == pytest.approx(seconds(spans_of(database) + spans_of(cut)))
    stackview("diff", database, both, "--event", "waiting")


def test_a_timeline_has_all_of_wall_time_whichever_part_is_picked(recorded):
    def lanes(event):
        options = ["--view=timeline", "--format=json", "--event", event]
        return stackview_json("report", recorded[0], *options)["lanes"]

    assert any(sum(lane["waiting"]) for lane in lanes("running"))
    assert lanes("running") == lanes("waiting") == lanes("wall")
