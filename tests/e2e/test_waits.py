"""Who made it wait, and the findings about waits, on programs that time their own."""

import os
import re
import shutil
import sys
import tempfile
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
from terminal import BACKSPACE, ENTER, Terminal

BUILDS = {
    "c": ["gcc", "-O2", "-g", "-pthread"],
    "cpp": ["g++", "-std=c++17", "-O2", "-g", "-pthread"],
    "rs": ["rustc", "--edition=2021", "-O", "-g"],
}
LOCKS = {"c": "cache_mu", "cpp": "cache.mutex", "rs": "holders::CACHE"}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("holders")


def build(directory, language):
    compiler, *flags = BUILDS[language]
    program = directory / f"holders-{language}"
    if not program.exists():
        compile_program(compiler, PROGRAMS / f"holders.{language}", program, *flags)
    return program


def require_root():
    require_recording()
    if os.geteuid() != 0:
        unavailable("the scheduler's events need root")


def recorded(directory, language, *way):
    """The database, and the seconds that the program printed."""
    require_root()
    database = directory / f"{'-'.join([language, *way])}.db"
    printed = database.with_suffix(".txt")
    if not database.exists():
        done = stackview("record", "--wall", "-o", database, "--", build(directory, language), *way)
        printed.write_text(done.stdout)
    return database, [float(word) for word in printed.read_text().split()]


def line_of(language, mark):
    lines = (PROGRAMS / f"holders.{language}").read_text().splitlines()
    (number,) = [at + 1 for at, line in enumerate(lines) if re.search(rf"/[/*] {mark}\b", line)]
    return number


def report(database, view, *options):
    return stackview_json("report", database, "--view", view, "--format", "json", *options)


def locks(database, *options):
    """Those with a name come first."""
    rows = [row for row in report(database, "waits", *options)["rows"] if row["cause"] == "lock"]
    return sorted(rows, key=lambda row: (row["object"] or "0x").startswith("0x"))


def findings(database, *options):
    return {each["kind"]: each for each in report(database, "summary", *options)["findings"]}


def seconds(party):
    return party["total"]["weight"] / 1e9


def place(party):
    return party["name"].removeprefix("holders::"), party["line"]


@pytest.mark.parametrize("language", BUILDS)
def test_a_queue_is_charged_to_the_holder_that_kept_it_waiting(directory, language):
    """It wakes only one of the three, and that one wakes the next."""
    database, (waited, *_) = recorded(directory, language)
    lock = locks(database)[0]
    assert (lock["object"], lock["total"]["samples"]) == (LOCKS[language], 3)
    assert seconds(lock) == pytest.approx(waited, rel=0.05)
    assert waited / 3 * 0.95 < lock["longest"] / 1e9 < waited / 2
    assert place(lock["waiters"][0]) == ("look_up", line_of(language, "waits for the cache"))
    holder = lock["wakers"][0]
    assert place(holder)[0] == "flush" and seconds(holder) > 0.8 * waited
    assert language != "c" or holder["line"] == line_of("c", "releases")
    deed = holder["meanwhile"][0]
    assert (*place(deed), deed["cause"]) == ("flush", line_of(language, "sleeps"), "sleep")
    assert 0.7 * waited < seconds(deed) <= seconds(holder)
    finding = findings(database)["blocking-under-lock"]
    assert place(finding) == place(deed) and LOCKS[language] in finding["title"]


def test_a_lock_on_the_heap_is_named_by_where_it_is_taken(directory):
    database, (_, waited) = recorded(directory, "c")
    (lock,) = [row for row in locks(database) if row["waiters"][0]["name"] == "count"]
    taken = line_of("c", "waits for the heap")
    assert re.fullmatch(rf"0x[0-9a-f]+ in count, holders.c:{taken}", lock["object"])
    assert seconds(lock) == pytest.approx(waited, rel=0.05)
    deeds = lock["wakers"][0]["meanwhile"]
    running = [deed for deed in deeds if deed["cause"] == "running"]
    assert running[0]["name"] == "compute" and sum(map(seconds, running)) < 3 * 0.13
    assert findings(database)["contended-lock"]["name"] == "rebuild"


@pytest.mark.parametrize("options", [[], ["--time", "0.2-0.4"], ["--focus", "look_up"]])
def test_waiters_and_wakers_each_add_up_to_a_locks_total(directory, options):
    rows = locks(recorded(directory, "c")[0], "--min-percent", 0, *options)
    assert rows[0]["object"] == "cache_mu" and rows[0]["wakers"][0]["name"] == "flush"
    for row in rows:
        for side in ("waiters", "wakers"):
            assert sum(each["total"]["weight"] for each in row[side]) == row["total"]["weight"]
    assert "--time" not in options or seconds(rows[0]) <= 0.6


def test_shared_and_merged_files_keep_holders(directory, tmp_path):
    database, _ = recorded(directory, "c")
    before = locks(database)[0]
    stackview("share", database, "-o", tmp_path / "shared.db")
    stackview("merge", database, tmp_path / "shared.db", "-o", tmp_path / "merged.db")
    for name, times in (("shared.db", 1), ("merged.db", 2)):
        after = locks(tmp_path / name)[0]
        assert (after["object"], after["longest"]) == ("cache_mu", before["longest"])
        for old, new in zip(*((row, row["wakers"][0]["meanwhile"][0]) for row in (before, after))):
            assert new["total"]["weight"] == times * old["total"]["weight"]
        assert "blocking-under-lock" in findings(tmp_path / name)


def test_text_and_markdown(directory):
    database, _ = recorded(directory, "c")
    for form in ("text", "markdown"):
        text = stackview("report", database, "--view", "waits", "--format", form).stdout
        assert re.search(r"lock cache_mu\n.* waits in look_up .*\n.* held by flush ", text)
        assert f"meanwhile sleeping in flush  holders.c:{line_of('c', 'sleeps')}" in text


def test_a_file_without_wall_time_says_how_to_get_it(tmp_path):
    (tmp_path / "a.folded").write_text("main;work 1\n")
    done = stackview("report", tmp_path / "a.folded", "--view", "waits", status=1)
    assert "record --wall" in done.stderr


def test_the_first_screen_names_the_holder_and_enter_leads_on(directory):
    sleeps = f"holders.c:{line_of('c', 'sleeps')}"
    with Terminal(recorded(directory, "c")[0], "--drop", "count") as terminal:
        assert re.search(rf"holding cache_mu \(\d+%\) in flush, {sleeps}", terminal.text())
        terminal.press("8", "/", *"cache_mu", ENTER, ENTER)
        assert f"sleeping in flush {sleeps}" in terminal.cursor_line()
        terminal.press("g", "0", ENTER)
        assert f"sleeping in flush {sleeps}" in terminal.cursor_line()
        terminal.press(BACKSPACE)
        assert "[Summary]" in terminal.text()


def test_many_short_sections_are_contention_however_crowded_the_machine(directory):
    database, _ = recorded(directory, "c", "convoy")
    assert findings(database)["contended-lock"]["name"] == "take_turns"


def test_a_deadlock(directory):
    database, _ = recorded(directory, "c", "stuck")
    found = findings(database)
    assert place(found["stuck-thread"]) == ("deadlock", line_of("c", "never returns"))
    assert not found.keys() - {"stuck-thread"}
    assert locks(database)[0]["wakers"][0]["ending"] == "never"


def test_a_blocking_call_in_a_task(directory):
    database, _ = recorded(directory, "rs", "task")
    finding = findings(database)["blocking-in-async"]
    assert place(finding) == ("read_config", line_of("rs", "blocks"))
    assert "suspended .await" in finding["evidence"]
    assert "suspended .await" in stackview("report", database, "--view", "waits").stdout


def test_block_on_may_block(directory):
    assert "blocking-in-async" not in findings(recorded(directory, "rs", "block_on")[0])


@pytest.mark.parametrize("language, way", [("c", "healthy"), ("c", "compute"), ("rs", "pool")])
def test_waiting_for_work_or_for_another_programs_cpu_is_no_finding(directory, language, way):
    assert findings(recorded(directory, language, way)[0]) == {}


def test_an_ordinary_user_gets_the_lock_and_is_told_what_is_missing(directory):
    require_recording()
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("what a user may record is tested at kernel.perf_event_paranoid=2")
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        ours, program = (shutil.copy(path, home) for path in (STACKVIEW, build(directory, "cpp")))
        done = run(ours, "record", "--wall", "--", program, cwd=home, env={"HOME": home}, **user)
        database = Path(home, "perf.db")
        lock = locks(database)[0]
        assert (lock["object"], lock["waiters"][0]["name"]) == ("cache.mutex", "look_up")
        assert seconds(lock) == pytest.approx(float(done.stdout), rel=0.05)
        assert "as root" in stackview("report", database, "--view", "waits").stdout
        # On a crowded machine, one release may come too late to be told from chance.
        (finding,) = [
            each for each in findings(database).values() if "cache.mutex" in each["title"]
        ]
        assert (finding["kind"], finding["name"], "probably" in finding["title"]) in [
            ("blocking-under-lock", "flush", True),
            ("contended-lock", "look_up", False),
        ]


def test_too_few_cpus_only_if_the_program_itself_fills_them(directory, tmp_path):
    """Three threads need 0.12 s each of one CPU, which other programs may want too."""
    require_root()
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0)), build(directory, "c"), "crowd"]
    stackview("record", "--wall", "--", *pinned, cwd=tmp_path)
    database = tmp_path / "perf.db"
    (duration,) = run("sqlite3", database, "SELECT duration FROM recording").stdout.split()
    assert int(duration) < 0.5e9 or "too-few-cpus" not in findings(database)
    assert int(duration) > 0.42e9 or "too-few-cpus" in findings(database)


def test_a_quota_that_the_program_fills_is_named(directory, tmp_path):
    """Its threads run for 0.36 s and take turns, just as a quota of that much would have them."""
    require_root()
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0)), build(directory, "c"), "crowd"]
    stackview("record", "--wall", "--", *pinned, cwd=tmp_path)
    database = tmp_path / "perf.db"
    run("sqlite3", database, "ALTER TABLE recording ADD cpu_quota INTEGER", status=None)
    run("sqlite3", database, "UPDATE recording SET cpu_quota = 900 * 360000000 / duration")
    assert "raise the quota" in findings(database)["too-few-cpus"]["advice"]
    run("sqlite3", database, "UPDATE recording SET cpu_quota = 4000")
    assert "quota" not in str(findings(database))


@pytest.mark.parametrize("option, word", [("--wall", "sleep"), ("--off-cpu", "off-cpu")])
def test_mostly_waiting(tmp_path, option, word):
    require_root()
    sleeper = [sys.executable, "-c", "import time; time.sleep(0.9)"]  # starting takes some samples
    stackview("record", option, "--", *sleeper, cwd=tmp_path)
    finding = findings(tmp_path / "perf.db")["mostly-waiting"]
    assert finding["percent"] > 60 and word in finding["evidence"]


@pytest.fixture(scope="module")
def naps(directory):
    """Recordings of one sleep each, of 0.1 s and of 0.9 s."""
    require_root()
    databases = [directory / "short.db", directory / "long.db"]
    for database, length in zip(databases, ["0.1", "0.9"]):
        stackview("record", "--wall", "-o", database, "--", "sleep", length)
    return databases


def test_one_wait_that_grew_is_beyond_noise(naps):
    assert "beyond sampling noise" in stackview("diff", *naps, "--fail-above", 50, status=3).stdout


def test_a_diff_names_a_wait_by_its_cause_and_function(directory):
    """One run sleeps for 0.5 s in flush. In the other, main polls for 0.8 s."""
    files = recorded(directory, "c", "stuck")[0], recorded(directory, "c")[0]
    rows = stackview_json("diff", *files, "--format=json")["rows"]
    old, new = (
        {row["name"]: row["self"][side]["weight"] for row in rows} for side in ("old", "new")
    )
    assert old["[poll in main]"] > 0.79e9 and not new["[poll in main]"]
    assert new["[sleep in flush]"] > 0.49e9 and not old["[sleep in flush]"]
    assert not any("schedule" in name and new[name] > 0.05e9 for name in new)
    assert "[lock in look_up] grew" in stackview("diff", *files, "--fail-above=9", status=3).stderr


def test_sleeping_is_no_kind_of_cost(naps):
    costs = report(naps[1], "costs", "--min-percent", "0")
    assert sum(seconds(row) for row in costs["rows"]) < 0.3 and costs["other"]["weight"] > 0.89e9


def test_info_names_an_event_that_the_file_has(naps):
    event = re.search(r"Waiting .* --event (\S+)", stackview("info", naps[0]).stdout)[1]
    stackview("report", naps[0], "--event", event)


def test_share_lists_the_locks_and_command_lines_that_it_passes_on(directory, tmp_path):
    database = recorded(directory, "c")[0]
    assert "PID and command line" in stackview("share", database, "-o", tmp_path / "a.db").stdout
    listing = stackview("share", database, "--redact", "-o", tmp_path / "b.db").stdout
    assert "PID and command line" not in listing
    assert re.search(r"locks +\d+  name, if a global", listing)


@pytest.mark.parametrize("width", [80, 66, 50])
def test_no_tab_is_cut_within_a_word(directory, width):
    words = "Tree Callers Functions Funcs Flame Timeline Time Types Costs Waits Memory Summary"
    with Terminal(recorded(directory, "c")[0], size=(width, 24)) as terminal:
        for key in "10":
            terminal.press(key)
            tabs = terminal.lines()[1]
            assert set(re.findall("[A-Z][a-z]*", tabs)) <= set(words.split())
            assert "8 Waits" in tabs if width == 80 else " 8" in tabs


def test_a_wait_without_a_stack_is_not_said_to_be_outside_your_code(directory):
    """A new thread waits for a CPU before it has a stack."""
    rows = report(recorded(directory, "c", "crowd")[0], "waits", "--min-percent=0")["rows"]
    (queued,) = [row for row in rows if row["cause"] == "preempted"]
    assert "[no frames]" in [waiter["name"] for waiter in queued["waiters"]]


def test_waiting_touches_no_type(directory, tmp_path):
    """Without root, a preempted thread has the stack of a sample. Here all samples become such."""
    database = shutil.copy(recorded(directory, "c", "crowd")[0], tmp_path)
    wall = "SELECT id FROM event WHERE name = 'wall'"
    run("sqlite3", database, f"UPDATE stack_total SET cause = 10 WHERE event = ({wall})")
    assert report(database, "types", "--event=waiting")["memory"]["samples"] == 0


def test_root_is_not_told_to_record_as_root(naps):
    assert "as root" not in stackview("report", naps[0], "--view", "waits").stdout


def test_the_memory_view_of_wall_time_shows_the_cpus_samples(directory):
    assert report(recorded(directory, "c", "crowd")[0], "memory")["event"] == "cpu-clock"
