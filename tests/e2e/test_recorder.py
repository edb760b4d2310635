"""Our own recorder. No test here has perf on its path, but the one that compares with it."""

import collections
import contextlib
import math
import os
import re
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest
from harness import (
    PROGRAMS,
    STACKVIEW,
    compile_program,
    folded,
    record,
    require_recording,
    run,
    stackview,
    stackview_json,
    unavailable,
)
from sample_programs import sample_program
from terminal import Terminal

NO_PERF = os.environ | {"PATH": "/nonexistent"}
MARKS = ["-e", "syscalls:sys_enter_getppid"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    output = tmp_path_factory.mktemp("targets") / "targets"
    flags = ["-O2", "-g", "-fno-omit-frame-pointer", "-pthread"]
    return compile_program("gcc", PROGRAMS / "targets.c", output, *flags)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    require_recording()
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def as_user(targets, monkeypatch):
    """Runs ./stackview without privileges, in a directory that also holds ./targets."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("what a user may record is tested at kernel.perf_event_paranoid=2")
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        monkeypatch.chdir(directory)
        shutil.copy(STACKVIEW, "stackview")
        shutil.copy(targets, "targets")
        yield partial(run, "./stackview", env=NO_PERF | {"HOME": directory}, **user)


def require_root():
    if os.geteuid() != 0:
        unavailable("tracepoints need root")


def own_record(*words, **options):
    return stackview("record", *words, env=NO_PERF, **options)


@contextlib.contextmanager
def started(*command):
    with subprocess.Popen([str(word) for word in command], **PIPES) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def record_to_its_end(process, *words):
    """Attaches, lets the process go on, and waits for the recorder to see its end."""
    command = [STACKVIEW, "record", *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=NO_PERF) as recorder:
        assert "press Ctrl-C to stop" in recorder.stderr.readline()
        process.stdin.close()
        assert ", 0 lost" in recorder.stderr.read()
    assert recorder.returncode == 0


def samples_with(name, counts):
    return sum(count for stack, count in counts.items() if name in stack)


def test_it_follows_the_children_that_exist_and_those_that_come(targets):
    name = f"master{os.getpid()}-with-a-long-name"
    with started(shutil.copy(targets, f"./{name}"), "master") as master:
        record_to_its_end(master, "-p", name)
    counts = folded("perf.db")
    assert 70 < samples_with("early_worker", counts) < 200
    assert 70 < samples_with("late_worker", counts) < 200


def test_a_thousand_threads_are_each_counted_once(targets):
    require_root()
    with started(targets, "threads", 1000) as process:
        record_to_its_end(process, "-p", f"{process.pid},{process.pid}", "--stack-size=512", *MARKS)
    threads = stackview_json(
        "report", "perf.db", "--view=threads", "--min-percent=0", "--format=json"
    )
    assert [row["total"]["samples"] for row in threads["rows"]] == [2] * 1000


def test_short_processes_are_all_counted_and_named(targets):
    require_root()
    count = int(os.environ.get("STACKVIEW_PROCESSES", 200))
    own_record(*MARKS, "--", targets, "processes", count)
    info = stackview_json("info", "perf.db", "--json")
    assert info["samples"] == info["processes"] == count
    assert samples_with("mark", folded("perf.db")) == count


def test_an_exec_in_mid_recording_changes_the_program(targets):
    require_root()
    with started(targets, "exec", shutil.copy(targets, "./second")) as process:
        record_to_its_end(process, "-p", process.pid, *MARKS)
    marks = {stack[0]: count for stack, count in folded("perf.db").items() if "mark" in stack}
    assert marks == {"targets": 3, "second": 4}


def test_frame_pointers_continue_a_stack_past_its_dump(targets):
    own_record("--", targets, "deep", 300)
    counts = folded("perf.db", "--stacks=recorded", "--inline=off")
    spinning = {stack: count for stack, count in counts.items() if stack[-1] == "spin"}
    assert sum(spinning.values()) > 200
    assert {stack[-42:] for stack in spinning} == {("main", *["descend"] * 40, "spin")}
    assert not [s for s in folded("perf.db") if s[-1] == "spin" and "[truncated]" in s]

    in_malloc = collections.Counter()
    for stack, count in counts.items():
        for caller, callee in zip(stack, stack[1:]):
            if re.fullmatch(r"(__GI_)?(__libc_)?malloc", callee):
                in_malloc[caller] += count
    assert in_malloc and in_malloc["allocate"] >= 0.99 * in_malloc.total()


@pytest.mark.parametrize("replace", ["rm prog", "cp /bin/true prog", "mv other prog"])
def test_a_binary_that_is_replaced_keeps_its_names(targets, replace):
    shutil.copy(targets, "prog")
    shutil.copy("/bin/true", "other")
    done = stackview("record", "--", "sh", "-c", f"./prog spin 150; {replace}; sleep 0.1")
    assert "changed" not in done.stderr
    assert samples_with("spin", folded("perf.db")) > 100


def test_a_binary_that_was_upgraded_before_the_attach_keeps_its_names(targets):
    with started(shutil.copy(targets, "./server"), "master") as master:
        os.rename(shutil.copy("/bin/true", "new"), "server")
        record_to_its_end(master, "-p", master.pid)
    assert samples_with("early_worker", folded("perf.db")) > 70


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_saves_the_recording_and_a_kill_leaves_nothing(targets, number):
    script = f"{targets} spin 100; echo $$; exec sleep 60"
    with subprocess.Popen([STACKVIEW, "record", "sh", "-c", script], **PIPES) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(number)
        assert recorder.stdout.read() == ""  # so the command has ended too
    if number == signal.SIGKILL:
        assert not os.listdir()
    else:
        assert recorder.returncode == 0 and samples_with("spin", folded("perf.db")) > 70


def test_a_duration_ends_a_command_and_a_failure_is_told(targets):
    before = time.time()
    assert "exit status" not in own_record("-d", 0.3, "--", targets, "spin", 60000).stderr
    (recording,) = stackview_json("info", "perf.db", "--json")["recordings"]
    assert recording["date"] >= time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(before))
    assert "exit status 7" in own_record("/bin/sh", "-c", "exit 7").stderr


def test_the_status_line_shows_time_samples_and_losses(targets):
    words = ["record", "--no-browse", "--", targets, "spin", 60000]
    status = re.compile(r"recording [\d.]+ s, [1-9]\d* samples, 0 lost")
    with Terminal(*words, ready=None) as terminal:
        terminal.wait_until(lambda: status.search(terminal.text()))
        terminal.send("\x03")
        assert terminal.wait_for_exit() == 0
        assert "wrote perf.db" in terminal.text() and not status.search(terminal.text())


def test_the_status_line_leaves_a_commands_output_alone():
    script = 'for n in $(seq 30); do echo "line $n"; done; read a; echo "$a"; read a; echo end'
    with Terminal("record", "--no-browse", "--", "sh", "-c", script, ready=None) as terminal:
        terminal.wait_for("line 30")
        terminal.wait_for("0 lost")
        terminal.send("again\r")
        terminal.wait_until(lambda: terminal.text().count("again") == 2)
        terminal.send("\r")
        assert terminal.wait_for_exit() == 0
        lines = [line.rstrip() for line in terminal.lines()]
        assert lines[lines.index("line 29") :][:6] == "line 29,line 30,again,again,,end".split(",")
        assert not re.search(r"recording \d", terminal.text())
        assert re.findall(rb"\x1b\[([\d;]*)r", terminal.output)[-1] == b""  # all rows scroll again


def test_a_user_is_told_what_share_the_kernel_hides(as_user):
    done = as_user("record", "--", "./targets", "mixed", 300)
    user, kernel = map(int, done.stdout.split())
    info = stackview_json("info", "perf.db", "--json")
    assert [event["name"][-2:] for event in info["events"]] == [":u"]
    (warning,) = [each for each in info["warnings"] if "kernel" in each["summary"]]
    assert warning["distorts"] and warning["text"] in done.stderr
    assert abs(int(warning["text"].split("%")[0]) - 100 * kernel / (user + kernel)) < 5


def test_refusals_name_their_cause_and_the_fix(as_user, targets):
    def refusal(*words, status=1, **options):
        return as_user("record", *words, status=status, **options).stderr

    def limit(kind, value):
        return partial(resource.setrlimit, kind, (value, value))

    assert "perf_event_paranoid=0" in refusal("--all", "-d", 0.1)
    assert "no cgroup" in refusal("--cgroup", "no/such/group")
    assert "perf_event_paranoid=1" in refusal("--off-cpu", "./targets", "spin", 1)
    assert "perf_event_paranoid=1" in refusal("-e", "cpu-clock:k", "./targets", "spin", 1)
    assert "sudo" in refusal("-e", "sched:sched_switch", "./targets", "spin", 1)
    assert "no process named" in refusal("-p", "no-such-program")
    assert "--perf-args" in refusal("-e", "cpu/event=1/", "./targets", status=2)
    assert "only one of" in refusal("--all", "./targets", status=2)
    many = ["-e", "cpu-clock,task-clock,page-faults,minor-faults,major-faults,alignment-faults"]
    few = limit(resource.RLIMIT_NOFILE, 7 + os.cpu_count() + 3)
    assert "ulimit -n" in refusal(*many, "./targets", "spin", 1, preexec_fn=few)
    filtered = run(targets, "filtered", STACKVIEW, "record", targets, "spin", 1, status=1)
    assert "seccomp" in filtered.stderr and "--cap-add PERFMON" in filtered.stderr
    if os.geteuid() == 0:
        with started(targets, "master") as master:
            assert "another user" in refusal("-p", master.pid)
            master.stdin.close()
    assert not Path("perf.db").exists()


@pytest.mark.parametrize(
    "name, flag, hint",
    [
        ("node", "--perf-basic-prof", "--perf-basic-prof"),
        ("java", "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer"),
        ("python3.12", "-Xperf", "-X perf"),
    ],
    ids=["node", "java", "python"],
)
def test_a_runtime_without_its_flag_is_named_at_the_start(targets, name, flag, hint):
    program = shutil.copy(targets, f"./{name}")
    assert hint in own_record(program, "spin", 1).stderr.splitlines()[0]
    assert hint not in own_record(program, "spin", 1, flag).stderr
    with started(program, "master") as process:
        assert hint in own_record("-p", process.pid, "-d", 0.01).stderr.splitlines()[0]
        process.stdin.close()


def test_shares_agree_with_perfs():
    """perf records the recorder's command in the same run, so both see the same work."""
    command = [STACKVIEW, "record", "-e", "cpu-clock:u", "-F", 4001, sample_program("c"), 0.7]
    theirs = record("perf.data", *command, mode="none", rate=3989)
    script = run("perf", "script", "-i", theirs, "--comms", "words", "-F", "ip,sym,dso").stdout
    in_program = [line.split()[1] for line in script.splitlines() if line.endswith("/words)")]
    expected = collections.Counter(name.split(".")[0] for name in in_program)
    ours = collections.Counter()
    for stack, count in folded("perf.db", "--inline=off", "--stacks=recorded").items():
        ours[stack[-1]] += count
    assert expected
    for name, count in expected.items():
        assert abs(ours[name] - count) <= 5 * math.sqrt(ours[name] + count), name


def test_last_keeps_the_newest_samples_and_a_signal_saves_a_copy(targets):
    """Each phase runs under another name, for longer than is kept."""
    phases = [shutil.copy(targets, f"./{name}") for name in ("first", "second", "third")]
    command = [STACKVIEW, "record", "--last", "0.4", "--off-cpu", "--", "sh", "-c"]
    if os.geteuid() != 0:
        command.remove("--off-cpu")
    script = f"{phases[0]} deep 300; {phases[1]} spin 900; echo; read x; {phases[2]} spin 900"
    with subprocess.Popen([*command, script], stderr=subprocess.PIPE, **PIPES) as recorder:
        assert f"kill -USR1 {recorder.pid}" in recorder.stderr.readline()
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGUSR1)
        assert "saved a copy as perf-1.db" in recorder.stderr.readline()
        recorder.communicate("\n")
    assert recorder.returncode == 0
    for database, name in (("perf-1.db", "second"), ("perf.db", "third")):
        counts = folded(database)
        assert {stack[0] for stack in counts} - {"sh"} == {name}
        assert 0 < samples_with("spin", counts) <= 400
        assert counts == folded(database, "--time", "0-0.401")
        info = stackview_json("info", database, "--json")
        assert info["duration"] == 400_000_000 and info["contains"]["source"]
        assert "descend" not in run("sqlite3", database, "SELECT * FROM whole_stacks").stdout
