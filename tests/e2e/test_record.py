"""`stackview record`, with the real perf and with scripts that stand in for other perfs."""

import os
import re
import resource
import shlex
import signal
import subprocess
from functools import partial

import pytest
from harness import (
    PROGRAMS,
    STACKVIEW,
    compile_program,
    folded,
    require_recording,
    stackview,
    stackview_json,
)
from perf_writer import Recording
from sample_programs import sample_program
from terminal import Terminal


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    require_recording()
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def has_stack(database, *names, options=()):
    return any(all(name in stack for name in names) for stack in folded(database, *options))


def test_it_ends_in_the_browser_and_spares_perf_data(tmp_path):
    (tmp_path / "work" / "perf.data").write_text("precious")
    with Terminal("record", "--", sample_program("c"), 0.1) as terminal:
        assert "[1 Tree]" in terminal.text() and "words.c:" in terminal.text()
    assert sorted(os.listdir()) == ["perf.data", "perf.db"]
    assert (tmp_path / "work" / "perf.data").read_text() == "precious"
    assert has_stack("perf.db", "_start", "main", "rank_words")
    assert re.search(r"^Input +stackview record$", stackview("info", "perf.db").stdout, re.M)


def test_it_attaches_for_a_while():
    with subprocess.Popen([sample_program("c"), "60"]) as service:
        try:
            stackview("record", "-p", service.pid, "--duration", "0.2", "--keep", "kept.data")
            assert service.poll() is None
        finally:
            service.kill()
    assert has_stack("perf.db", "main")
    assert sorted(os.listdir()) == ["kept.data", "perf.db"]
    title = stackview("report", "perf.db").stdout.splitlines()[0]
    assert title == f"# words (pid {service.pid})"
    assert re.search(r"^Input +kept.data$", stackview("info", "perf.db").stdout, re.M)


def test_it_attaches_to_every_process_that_is_named():
    command = [sample_program("c"), "60"]
    with subprocess.Popen(command) as one, subprocess.Popen(command) as other:
        try:
            stackview("record", "-p", one.pid, "-p", other.pid, "--duration", "0.5")
            refusal = stackview("record", "-p", 2**31 - 1, "-p", one.pid, status=1)
            assert "no process" in refusal.stderr
            stackview("record", "-p", one.pid, f"--perf-args=-p {other.pid}", status=2)
        finally:
            one.kill()
            other.kill()
    for service in (one, other):
        assert "main" in stackview("report", "perf.db", "--process", service.pid).stdout


def test_an_interrupt_ends_the_recording_and_keeps_it():
    script = f"{shlex.quote(str(sample_program('c')))} 0.1; exec sleep 60"
    command = [STACKVIEW, "record", "--perf-args", "-e cpu-clock:u -c 1000000", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    events = stackview_json("info", "perf.db", "--json")["events"]
    assert [event["name"] for event in events] == ["cpu-clock:u"]
    assert has_stack("perf.db", "main")


def test_off_cpu_shows_waiting_or_says_how_to_permit_it(tmp_path):
    program = compile_program("gcc", PROGRAMS / "waits.c", tmp_path / "waits", "-O2", "-pthread")
    done = stackview("record", "--off-cpu", "--", program, status=None)
    if done.returncode:
        assert os.geteuid() != 0 and "perf_event_paranoid=1" in done.stderr
    else:
        assert has_stack("perf.db", "main", "nap", options=["--event", "off-cpu"])


def test_the_samples_of_unlike_events_are_counted_apart():
    recording = Recording()
    clock, faults = recording.event("cpu-clock"), recording.event("page-faults")
    for event in (clock, faults, faults, clock, faults):
        recording.sample(event, 1, ip=0x10)
    summary = stackview("import", recording.write("a.data")).stderr
    assert "2 samples of cpu-clock, 3 samples of page-faults, 0 lost" in summary
    assert "5 of all events together" in stackview("info", "a.db").stdout


@pytest.mark.parametrize("room", [0, 20_000])
def test_a_full_disk_is_named(room):
    if subprocess.run(["unshare", "-m", "mount", "-t", "tmpfs", "none", "."]).returncode:
        pytest.skip("mounting a small file system needs privileges")
    script = (
        'mount -t tmpfs -o size=64k none "$PWD" && cd "$PWD" && '
        f'head -c {65536 - room} /dev/zero >filler && exec "$@"'
    )
    command = [STACKVIEW, "record", "--", sample_program("c"), "0.3"]
    done = subprocess.run(
        ["unshare", "-m", "sh", "-c", script, "sh", *command], capture_output=True, text=True
    )
    assert done.returncode == 1 and "exit status" not in done.stderr
    assert re.search("stackview: .*No space left on device: make room", done.stderr)


@pytest.fixture
def fake_perf(tmp_path):
    """Installs a perf that logs its words, runs `body`, and then writes folded text."""

    def install(body=":"):
        script = tmp_path / "perf"
        script.write_text(
            f'#!/bin/sh\n{body}\nprintf "%s\\n" "$@" >{shlex.quote(str(tmp_path))}/words\n'
            'for word; do case $word in --output=*) echo "a;b 3" >"${word#*=}";; esac; done\n'
        )
        script.chmod(0o755)
        return os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}

    return install


def test_an_old_perf_gets_plain_options_and_no_shell_sees_the_words(fake_perf, tmp_path):
    old = fake_perf('case "$*" in *--compression*) exit 129;; esac')
    extra = "--call-graph fp --filter 'a > $(b)'"
    stackview("record", "--perf-args", extra, "echo", "-n", "x; y", env=old)
    words = (tmp_path / "words").read_text().splitlines()
    assert words[-4:] == ["--", "echo", "-n", "x; y"] and "a > $(b)" in words
    assert not [word for word in words if "dwarf" in word or "compression" in word]


def test_a_kernel_that_refuses_its_own_frames_is_not_asked_for_them(fake_perf, tmp_path):
    strict = fake_perf('case "$*" in *--user-callchains*) ;; *) exit 255;; esac')
    stackview("record", "--perf-args=", "true", env=strict)
    assert "--compression-level=1" in (tmp_path / "words").read_text()


def test_an_earlier_database_is_kept_and_one_with_notes_is_not_replaced():
    for _ in range(2):
        stackview("record", "true")
    assert sorted(os.listdir()) == ["perf.db", "perf.db.old"]
    stackview("note", "perf.db", "mine")
    assert "holds notes" in stackview("record", "true", status=1).stderr
    assert "mine" in stackview("note", "perf.db").stdout


def test_failures_say_what_to_do_and_leave_nothing(fake_perf):
    def complaint(*words, status=1, **options):
        return stackview("record", "--perf-args=", *words, status=status, **options).stderr

    assert "apt install linux-perf" in complaint("/bin/true", env=os.environ | {"PATH": "/none"})
    assert "not for this kernel" in complaint(
        "true", env=fake_perf("echo not for this kernel; exit 2")
    )
    only_rehearses = fake_perf('case "$*" in */dev/null*) ;; *) exit 255;; esac')
    assert "recorded nothing" in complaint("true", env=only_rehearses)
    small_files = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096))
    assert "ulimit -f" in complaint("true", env=only_rehearses, preexec_fn=small_files)
    user_space_only = fake_perf('case "$*" in *switches:k*) exit 255;; esac')
    assert "perf_event_paranoid=1" in complaint("--off-cpu", "true", env=user_space_only)
    assert "no such program" in complaint("./missing")
    assert "no process" in complaint("-p", 2**31 - 1)
    assert "say what to record" in complaint(status=2)
    assert not os.listdir()
