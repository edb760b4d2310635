"""`stackview top`, on a program that changes what it does when it is told to."""

import os
import re
import subprocess

import pytest
from harness import PROGRAMS, compile_program, folded, require_recording, stackview, stackview_json
from terminal import Terminal


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require_recording()
    output = tmp_path_factory.mktemp("top") / "targets"
    return compile_program("gcc", PROGRAMS / "targets.c", output, "-O2", "-g", "-pthread")


@pytest.fixture
def service(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with subprocess.Popen([program, "phases"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


def samples_shown(terminal):
    return int(re.search(r"([\d,]+) samples?", terminal.lines()[0])[1].replace(",", ""))


def test_it_follows_freezes_and_saves(service):
    with Terminal("top", "-p", service.pid, size=(120, 24)) as top:
        assert "live, last 10 s" in top.lines()[0]
        top.press("3")
        top.wait_for("spin")
        top.press("/spin\r")
        service.stdin.close()
        top.wait_for("allocate")
        assert " spin" in top.line_with(">")
        top.press("F")
        top.wait_for("frozen")
        shown = samples_shown(top)
        top.press("K\r")
        top.wait_for("Saved as perf.db")
        top.press("mlooks slow\r")
        assert samples_shown(top) == shown
        top.press("F")
        top.wait_until(lambda: samples_shown(top) != shown)
    assert service.poll() is None and os.listdir() == ["perf.db"]
    info = stackview_json("info", "perf.db", "--json")
    assert info["samples"] == shown and info["contains"]["source"]
    assert [note["text"] for note in info["notes"]] == ["looks slow"]
    assert any(stack[-2:] == ("main", "spin") for stack in folded("perf.db"))


def test_old_samples_leave_and_every_view_works(service):
    with Terminal("top", "-p", service.pid, "--last", 0.5) as top:
        top.press("3/spin\ra")
        top.wait_for("sink += ")
        for view in "124563":
            top.press(view)
        service.stdin.close()
        top.wait_until(
            lambda: "allocate" in top.text() and " spin " not in "".join(top.lines()[:19])
        )
        top.press("Z")
        assert "not kept" in top.text()


def test_a_command_runs_unseen_and_its_samples_stay_after_its_end(program, tmp_path):
    with Terminal("top", "--", program, "mixed", 100, size=(120, 24), cwd=tmp_path) as top:
        top.wait_for("ended, last 10 s")
        top.press("Z")
        top.wait_for("ended, all")
        assert samples_shown(top) > 70
        top.press("5")
        assert "targets" in "".join(top.lines()[2:])
        assert not re.search(rb"\d{5} \d{5}", top.output)
    assert "needs a terminal" in stackview("top", program, status=2).stderr
