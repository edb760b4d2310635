"""How the browser treats terminals: sizes, character sets, colour, exits and abuse."""

import os
import random
import re
import resource
import signal
import subprocess
import termios

import pytest
from browser_profile import make_database
from harness import STACKVIEW, folded, stackview
from terminal import BACKSPACE, DELETE, DOWN, ENTER, ESCAPE, LEFT, RIGHT, TAB, UP, Terminal


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return make_database(tmp_path_factory.mktemp("terminal") / "app.db")


def configured(directory, text):
    (directory / "stackview").mkdir()
    (directory / "stackview" / "config").write_text(text)
    return {"XDG_CONFIG_HOME": str(directory)}


def assert_restored(terminal):
    assert termios.tcgetattr(terminal.slave) == terminal.modes
    for on, off in ((b"?1049h", b"?1049l"), (b"?25l", b"?25h"), (b"1000h", b"1000l")):
        assert terminal.output.rfind(off) > terminal.output.rfind(on) >= 0


def test_without_a_terminal_the_report_is_printed(database):
    assert stackview(database).stdout == stackview("report", database).stdout
    options = ["--view", "flat", "--names", "full"]
    assert stackview(database, *options).stdout == stackview("report", database, *options).stdout
    assert "parse" in stackview(database, "--view", "flame").stdout


def test_every_view_survives_every_small_size(database):
    with Terminal(database, env={"LINES": "40", "COLUMNS": "132"}) as terminal:
        before = terminal.lines()
        screen, terminal.stream = terminal.stream, None
        for columns in [*range(1, 10), 21, 39, 40]:
            for rows in [1, 2, 3, 4, 5, 8, 14]:
                terminal.set_size(columns, rows)
                terminal.press("23456", "1pSa1", "?qtqdq/", ENTER)
        terminal.stream = screen
        terminal.resize(80, 24)
        assert terminal.lines() == before
        terminal.resize(30, 5)
        assert "45.0%" in terminal.cursor_line() and "parse" in terminal.cursor_line()


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "xterm-mono"}])
def test_without_colour_every_highlight_has_a_marker(database, env):
    with Terminal(database, env=env, ready=None) as terminal:
        terminal.wait_for("[1 Tree]")
        terminal.send("/malloc" + ENTER)
        terminal.wait_for("? help")
        terminal.wait_until(lambda: re.search(r"^>.* malloc ", terminal.text(), re.M))
        terminal.send("4")
        terminal.wait_for("*_int_mal")
        assert not re.search(rb"\x1b\[[\d;]*[34][0-8][\d;]*m", terminal.output)


@pytest.mark.parametrize(
    "term, background",
    [
        ("xterm-direct", b"48:2::255:215:95m"),
        ("tmux-direct", b"48:2::255:215:95m"),
        ("xterm-direct16", b"48:2::255:215:95m"),
        ("xterm-direct256", b"48;5;221m"),
        ("xterm-88color", b"43m"),
    ],
)
def test_the_flame_graph_is_yellow_however_colours_are_numbered(database, term, background):
    """xterm's colour 221 is #ffd75f."""
    with Terminal(database, "--view=flame", env={"TERM": term}, ready=None) as terminal:
        terminal.wait_until(lambda: b"\x1b[" + background in terminal.output, background)


def test_without_utf8_only_ascii_is_sent(database):
    with Terminal(database, env={"LC_ALL": "C"}) as terminal:
        assert "| | |-- parse" in terminal.cursor_line() and "##" in terminal.cursor_line()
        for keys in ("}", "L", "2", "3", "p", "4", "5", "?"):
            terminal.press(keys)
        assert terminal.output.isascii()


def test_an_unknown_terminal_and_locale_still_work(database):
    with Terminal(database, env={"TERM": "xterm-future", "LC_ALL": "xx_XX.UTF-8"}) as terminal:
        assert "▾ parse" in terminal.cursor_line() and terminal.cell("30.0%").fg == "red"


def test_keys_come_from_the_terminal_when_the_profile_is_piped(database, tmp_path):
    with subprocess.Popen(["cat", database.with_suffix(".txt")], stdout=subprocess.PIPE) as cat:
        with Terminal("-", stdin=cat.stdout, cwd=tmp_path) as terminal:
            terminal.press(DOWN)
            assert "malloc" in terminal.cursor_line()
    assert not list(tmp_path.iterdir())


def test_a_piped_profile_is_saved_only_on_request(database, tmp_path):
    def browse():
        with open(database.with_suffix(".txt")) as text:
            return Terminal("-", stdin=text, cwd=tmp_path)

    (tmp_path / "perf.db").write_text("my thesis")
    with browse() as terminal:
        terminal.press("q")
        assert "saves it as: perf-2.db" in terminal.text()
        terminal.press("\x15perf.db\r")
        assert "File exists" in terminal.text()
        terminal.send("\x1b")
        assert terminal.wait_for_exit() == 0
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my thesis"]
    with browse() as terminal:
        terminal.send("q\r")
        assert terminal.wait_for_exit() == 0
    assert folded(tmp_path / "perf-2.db") == folded(database)
    with browse() as terminal:
        terminal.send("m\rslow\rq")
        assert terminal.wait_for_exit() == 0
    assert "slow" in stackview("note", tmp_path / "perf-3.db").stdout


@pytest.mark.parametrize("key", ["q", "\x03"])
def test_quitting_restores_the_terminal(database, key):
    with Terminal(database) as terminal:
        terminal.send(key)
        assert terminal.wait_for_exit() == 0
        assert_restored(terminal)


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "QUIT", "SEGV", "ABRT"])
def test_a_fatal_signal_restores_the_terminal(database, name):
    with Terminal(database) as terminal:
        resource.prlimit(terminal.process.pid, resource.RLIMIT_CORE, (0, 0))
        terminal.process.send_signal(signal.Signals["SIG" + name])
        assert terminal.wait_for_exit() != 0
        assert_restored(terminal)


def test_an_error_restores_the_terminal(database):
    with Terminal(database, "--thread", "nobody", ready=None) as terminal:
        assert terminal.wait_for_exit() != 0
        assert terminal.output.rfind(b"nobody") > terminal.output.rfind(b"?1049l")
        assert termios.tcgetattr(terminal.slave) == terminal.modes


def test_a_hang_up_ends_the_program_even_if_the_signal_is_ignored(database):
    script = 'trap "" HUP; exec "$0" "$1"'
    with Terminal("-c", script, STACKVIEW, database, program="sh") as terminal:
        terminal.press("/in a prompt")
        terminal.hang_up()
        assert terminal.process.wait(timeout=120) in (0, 1)


def test_suspending_gives_the_terminal_back(database):
    script = 'set -m; "$0" "$1"; echo stopped; read -r _; fg'
    with Terminal("-c", script, STACKVIEW, database, program="sh", ready=None) as terminal:
        terminal.wait_for("1 Tree")
        terminal.send("\x1a")
        terminal.wait_until(lambda: b"stopped" in terminal.output)
        assert_restored(terminal)
        terminal.send("\n")
        terminal.wait_until(lambda: terminal.output.count(b"?1049h") == 2)
        terminal.send("3")
        terminal.wait_for("[3 Functions]")


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_a_cursor_move_sends_at_most_310_bytes(database, size):
    with Terminal(database, size=size) as terminal:
        terminal.press("LgE")
        for key in [DOWN] * 19 + [UP] * 19:
            start = len(terminal.output)
            terminal.send(key)
            terminal.wait_until(lambda: len(terminal.output) > start)
            terminal.settle()
            assert len(terminal.output) - start <= 310


def test_the_configuration_file_changes_keys_help_and_colours(database, tmp_path):
    env = configured(tmp_path, "mouse = off\n[keys]\ndown = n\n[colours]\nhot = blue\n")
    with Terminal(database, env=env) as terminal:
        terminal.press("n")
        assert "malloc" in terminal.cursor_line() and terminal.cell("30.0%").fg == "blue"
        assert b"1000h" not in terminal.output
        terminal.press("?  ")
        assert terminal.line_with(" down").split() == ["n", "down"]


def test_a_mistake_in_the_configuration_file_is_named(database, tmp_path):
    with Terminal(database, env=configured(tmp_path, "[keys]\n\nup = Upp"), ready=None) as terminal:
        assert terminal.wait_for_exit() == 1
        assert b"stackview/config:3: 'Upp' is not a key" in terminal.output


def random_input(dice):
    if dice.random() < 0.05:
        place = f"{dice.randint(1, 90)};{dice.randint(1, 30)}"
        return f"\x1b[<{dice.choice([0, 0, 64, 65])};{place}M"
    named = [UP, DOWN, LEFT, RIGHT, BACKSPACE, TAB, DELETE, ESCAPE, ENTER, ENTER, "q", "\x04", "é"]
    return dice.choice(named) if dice.random() < 0.4 else chr(dice.randint(32, 126))


def send_random_input(terminal, seed, count):
    """Needs `quit` and `save` unbound: random keys must not end the run, nor name files."""
    dice = random.Random(seed)
    terminal.stream = None
    for _ in range(count // 100):
        small = dice.random() < 0.3
        terminal.set_size(
            dice.randint(1, 12 if small else 120), dice.randint(1, 6 if small else 40)
        )
        terminal.send("".join(random_input(dice) for _ in range(100)) + ENTER)
        terminal.settle()
    assert terminal.process.poll() is None, terminal.output[-4000:]


@pytest.mark.parametrize("kind, count", [("browse", 10000), ("diff", 2000)])
def test_random_keys_and_resizes(kind, count, tmp_path):
    files = [make_database(tmp_path / "app.db")]
    if kind == "diff":
        files.append(make_database(tmp_path / "new.db", {"main tidy": 0, "main fresh": 90}))
    env = {**configured(tmp_path, "[keys]\nquit = Ctrl-C\nsave =\n"), "VISUAL": "true"}
    with Terminal(kind, *files, env=env, cwd=tmp_path) as terminal:
        send_random_input(terminal, int(os.environ.get("STACKVIEW_TEST_SEED", 1)), count)
