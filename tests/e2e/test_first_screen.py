"""What the browser shows before any key is pressed."""

import os
import re
import shlex

import pytest
from browser_profile import make_database
from harness import stackview
from terminal import DOWN, ENTER, ESCAPE, LEFT, UP, Terminal

KERNEL, LIBC = "[kernel.kallsyms]", "/usr/lib/libc.so.6"


def imported(directory, stacks, program="/home/dev/app"):
    """`stacks` maps "thread frame frame..." to samples. sys_* is the kernel's, and c_* libc's."""
    text = ""
    for stack, count in stacks.items():
        thread, *frames = stack.split()
        number = sum(thread.encode())
        sample = f"{thread.replace('~', ' ')} 1/{number} [000] 1.000000: 1000000 cpu-clock:\n"
        for name in reversed(frames):
            module = {"sys": KERNEL, "c": LIBC}.get(name.split("_")[0], program)
            address = sum(name.encode()) * 64 + (0xFFFFFFFF81000000 if module == KERNEL else 0x1000)
            sample += f"\t{address:x} {name}+0x4 ({module})\n"
        text += f"{sample}\n" * count
    (directory / "app.txt").write_text(text)
    stackview("import", directory / "app.txt", "-o", directory / "app.db")
    return directory / "app.db"


def rows(terminal):
    """Each as its total and its name."""
    lines = [line for line in terminal.lines() if re.match(r"[ >*] *[\d.]+%", line)]
    found = [re.search(r"([\d.]+)%.*[▾▸•] (.*?)( [(⋯].*|  .*)?$", line) for line in lines]
    return [f"{row[1]} {row[2]}" for row in found]


DEEP = " ".join(f"layer{depth}" for depth in range(30))
SERVER = {
    f"app c_start main {DEEP} flush c_write sys_entry sys_write sys_send": 60,
    f"app c_start main {DEEP} parse lex": 25,
    **{f"app c_start main {DEEP} rare{at}": 1 for at in range(14)},
    "app c_start main layer0 layer1 aside": 1,
}


def test_the_root_and_every_heavy_path_are_in_sight(tmp_path):
    with Terminal(imported(tmp_path, SERVER, "/usr/bin/server")) as terminal:
        shown = rows(terminal)
        assert shown[0] == "100.0 app" and "library:show" in terminal.text()
        assert {"60.0 flush", "60.0 c_write", "25.0 parse", "25.0 lex"} <= set(shown)
        assert "flush" in terminal.cursor_line() and "sys_" not in terminal.text()
        assert "rare0, …" in terminal.line_with("[14 more")
        assert "program 40% · kernel 60%" in terminal.text()


def test_callers_without_a_row_are_counted_and_within_reach(tmp_path):
    with Terminal(imported(tmp_path, SERVER)) as terminal:
        before = terminal.lines()
        layers = sum("layer" in row for row in rows(terminal))
        passed = sum(map(int, re.findall(r"via (\d+) call", terminal.text())))
        assert layers + passed + ("100.0 main" in rows(terminal)) == 31
        terminal.press("/sys_send", ESCAPE)
        assert terminal.lines() == before
        terminal.press("g", DOWN, DOWN, UP, UP)
        assert "▾ app" in terminal.cursor_line()
        terminal.press("/aside", ENTER, LEFT)
        assert "layer1 " in terminal.cursor_line()


def test_callers_that_keep_much_of_the_time_keep_their_rows(tmp_path):
    """Each of the 30 layers keeps only 3%, but together they keep 90%."""
    stacks = {" ".join(["app", *DEEP.split()[:depth]]): 3 for depth in range(1, 31)}
    with Terminal(imported(tmp_path, stacks | {f"app {DEEP} end": 10})) as terminal:
        totals = [float(row.split()[0]) for row in rows(terminal)]
        assert all(below >= 0.8 * above for above, below in zip(totals, totals[1:]))


def test_a_program_of_ones_own_opens_folded(tmp_path):
    stacks = {"app c_start main c_sort c_merge less": 3, "app c_start main c_sort c_copy": 1}
    database = imported(tmp_path, stacks)
    with Terminal(database) as terminal:
        assert rows(terminal) == ["100.0 app", "100.0 main", "100.0 c_sort", "75.0 less"]
        terminal.press("L=")
        command = re.search(r"stackview .*?--library=show", " ".join(terminal.text().split()))
    with Terminal(database, *shlex.split(command[0])[-1:]) as terminal:
        assert "75.0 c_merge" in rows(terminal)
    assert "c_merge" in stackview(database).stdout


def test_numbered_threads_share_a_row(tmp_path):
    threads = {"opt~cgu.07": 4, "opt~cgu.11": 4, "worker-2": 3, "worker-12": 3, "io-1": 3}
    threads |= {"C1~compiler": 2, "C2~compiler": 1}
    database = imported(tmp_path, {f"{name} run": count for name, count in threads.items()})
    with Terminal(database) as terminal:
        assert [row for row in rows(terminal)[1:] if "run" not in row] == [
            "40.0 opt cgu.*",
            "30.0 worker-*",
            "15.0 io-1",
            "10.0 C1 compiler",
            "5.0 C2 compiler",
        ]
        terminal.press("T")
        assert "15.0 worker-12" in rows(terminal)
    assert "worker-12" in stackview("report", database).stdout
    assert (
        "worker-*;run 6" in stackview("export", database, "--group=pool", "--weight=samples").stdout
    )


def test_a_list_opens_at_its_top(tmp_path):
    stacks = {f"app main hub c_{at}": 3 for at in range(40)} | {"app main other": 4}
    with Terminal(imported(tmp_path, stacks)) as terminal:
        assert "hub" in terminal.cursor_line()
        for key in "32":
            terminal.press(key)
            assert "other" in terminal.cursor_line()


def configured(directory, text):
    (directory / "stackview").mkdir(exist_ok=True)
    (directory / "stackview/config").write_text(text)
    return {"XDG_CONFIG_HOME": str(directory)}


def test_the_configuration_file_shapes_the_browser_alone(tmp_path):
    database = make_database(tmp_path / "app.db")
    env = configured(
        tmp_path, "library = show\n--Names = full\n[options]\nhide = ^serve$|a#1 # no\n"
    )
    with Terminal(database, "--names=short", env=env) as terminal:
        assert "library:show" in terminal.text() and "names:short" in terminal.text()
        assert "hide /^serve$|a#1/" in terminal.text() and "66.0 serve" not in rows(terminal)
    assert "serve" in stackview(database, env={**os.environ, **env}).stdout


@pytest.mark.parametrize("line, cause", [("library = on", "show|fold"), ("hide = (", "--hide")])
def test_a_wrong_shaping_option_is_told_with_its_line(tmp_path, line, cause):
    env = configured(tmp_path, f"mouse = on\n{line}\n")
    with Terminal(make_database(tmp_path / "app.db"), env=env, ready=None) as terminal:
        assert terminal.wait_for_exit() == 1
        assert b"config:2: " in terminal.output and cause.encode() in terminal.output


def test_a_configured_filter_that_the_profile_cannot_take_is_traced_to_the_file(tmp_path):
    env = configured(tmp_path, "thread = absent\n")
    with Terminal(make_database(tmp_path / "app.db"), env=env, ready=None) as terminal:
        assert terminal.wait_for_exit() != 0
        assert b"--thread=absent from the configuration file" in terminal.output


def test_help_starts_with_a_dozen_keys(tmp_path):
    with Terminal(imported(tmp_path, {"app main": 1})) as terminal:
        terminal.press("?")
        lines = terminal.lines()
        first = lines.index(terminal.line_with("Start here")) + 1
        assert all(line.strip(" │") for line in lines[first : first + 12])
        assert "quit" in lines[first + 11]
