"""The timeline's spike, its lanes and the flame chart."""

import re

import pytest
from harness import (
    PROGRAMS,
    compile_program,
    import_recording,
    record,
    require_recording,
    stackview,
    stackview_json,
)
from terminal import ENTER, Terminal

BACK = "\x7f"


def script(path, *runs):
    """Writes `perf script` text. A run is a thread, its stack, a start and a length in ms."""
    samples = sorted(
        (start + step + 1, thread, stack)
        for thread, stack, start, length in runs
        for step in range(length)
    )
    with path.open("w") as out:
        for time, thread, stack in samples:
            out.write(f"{thread} {100 + time / 1000:.6f}: 1000000 cpu-clock:\n")
            for name in reversed(stack.split()):
                out.write(f"\t1000 {name}+0x0 (/app)\n")
            out.write("\n")
    return import_recording(path)


def steady(start, end):
    for time in range(start, end, 5):
        yield "app 7/7", "main serve parse", time, 2
        yield "app 7/7", "main serve respond", time + 2, 3


def spike_of(database, *options):
    return stackview_json("report", database, "--view=timeline", "--format=json", *options)["spike"]


def test_the_spike_is_in_the_stacks_where_the_load_is_flat(tmp_path):
    odd = ("app 7/7", "main serve expire", 1200, 10)
    database = script(tmp_path / "a.txt", *steady(0, 1200), odd, *steady(1210, 3000))
    spike = spike_of(database)
    assert (spike["name"], spike["tid"]) == ("expire", 7)
    assert (spike["start"], spike["end"]) == pytest.approx((1200e6, 1210e6), abs=1.1e6)
    assert spike_of(database, "--time=0-1") is None
    assert spike_of(database, "--drop=expire") is None
    with Terminal(database) as terminal:
        terminal.press("5", "H")
        assert "expire is in 100% of the stacks, against 0.33% overall" in terminal.text()
        terminal.press(ENTER)
        assert "expire" in terminal.cursor_line() and "respond" not in terminal.text()


@pytest.mark.parametrize(
    "caller, name, under", [("serve expire", "expire", None), ("serve", "std::sort", "serve")]
)
def test_a_spike_is_not_named_after_a_librarys_insides(tmp_path, caller, name, under):
    """Short sorts at other times do not reach the inner function, so that is the rarest."""
    short = [("app 7/7", f"main {caller} std::sort", time, 1) for time in range(100, 3000, 500)]
    odd = ("app 7/7", f"main {caller} std::sort std::__introsort_loop", 1200, 20)
    spike = spike_of(script(tmp_path / "a.txt", *steady(0, 1200), odd, *short, *steady(1220, 3000)))
    assert (spike["name"], spike["caller"]) == (name, under)
    assert spike["usual_percent"] == pytest.approx(100 * (20 + 6) / 3006, abs=0.01)


def test_a_slight_drift_is_no_spike(tmp_path):
    heavier = [
        ("app 7/7", f"main serve {name}", time + offset, length)
        for time in range(3000, 6000, 5)
        for name, offset, length in (("parse", 0, 4), ("respond", 4, 1))
    ]
    assert spike_of(script(tmp_path / "a.txt", *steady(0, 3000), *heavier)) is None


@pytest.mark.parametrize("nap", [0, 2000])
def test_the_spike_of_a_real_program_survives_share_and_merge(tmp_path, nap):
    program = compile_program("gcc", PROGRAMS / "spike.c", tmp_path / "spike", "-O2", "-g")
    database = import_recording(record(tmp_path / "perf.data", program, nap, mode="fp"))
    program.unlink()
    stackview("share", database, "-o", tmp_path / "shared.db")
    stackview("merge", database, tmp_path / "shared.db", "-o", tmp_path / "merged.db")
    for file in (database, tmp_path / "shared.db", tmp_path / "merged.db"):
        assert spike_of(file)["name"] == "expire_sessions"


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    return script(
        tmp_path_factory.mktemp("phases") / "a.txt",
        ("app 7/7", "main load", 0, 300),
        ("app 7/7", "main solve step", 300, 300),
        ("app 7/7", "main blink", 600, 5),
        ("app 7/7", "main load", 605, 295),
        ("early 7/8", "start prefetch", 100, 100),
        ("late 7/9", "start flush", 300, 500),
    )


def test_lanes_are_in_the_order_of_their_starts_under_a_scale(phases):
    def lanes(text):
        return re.findall(r"\b(app|early|late) +\(?[789]\b", text)

    assert lanes(stackview("report", phases, "--view=timeline").stdout) == ["app", "early", "late"]
    by_load = stackview_json("report", phases, "--view=timeline", "--format=json")["lanes"]
    assert [lane["name"] for lane in by_load] == ["app", "late", "early"]
    with Terminal(phases, "--view=timeline") as terminal:
        assert lanes(terminal.text()) == ["app", "early", "late"]
        assert re.search(r"2\.[01] CPUs", terminal.text())
        terminal.press("O")
        assert lanes(terminal.text()) == ["app", "late", "early"]


def test_the_flame_chart_keeps_calls_in_their_order_and_zooms(phases):
    with Terminal(phases, "--view=timeline") as terminal:
        terminal.press("v")
        row = terminal.line_with("solve")
        assert re.findall(r"[a-z]+", row) == ["load", "solve", "load"]
        assert row.index("solve") == pytest.approx(80 / 3, abs=2)
        assert "blink" not in terminal.text() and "flush" not in terminal.text()
        terminal.click(1 + 78 * 2 // 3, terminal.lines().index(row))
        terminal.press("z", "z")
        assert re.findall(r"[a-z]+", terminal.line_with("blink")) == ["solve", "blink", "load"]
        terminal.press(BACK, BACK)
        assert "blink" not in terminal.text()
        terminal.press("]")
        assert "prefetch" in terminal.text() and "solve" not in terminal.text()
        terminal.press("[", "g", "j", ENTER)
        assert "load" in terminal.cursor_line() and "solve" not in terminal.text()


def test_a_flame_chart_of_wall_time_has_waits_between_the_calls(tmp_path):
    require_recording()
    program = compile_program("gcc", PROGRAMS / "spike.c", tmp_path / "spike", "-O2", "-g")
    stackview("record", "--wall", "--", program, 10_000, cwd=tmp_path)
    assert spike_of(tmp_path / "perf.db", "--event=wall")["name"] == "expire_sessions"
    with Terminal(tmp_path / "perf.db", "--view=timeline") as terminal:
        assert "z sleep" in terminal.text() and "zzz" in terminal.line_with(">spike")
        terminal.press("H", "v")
        assert "expire_s" in terminal.text() and "░sleep" in terminal.text()
