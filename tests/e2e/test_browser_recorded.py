"""The browser on a real recording, for what text cannot hold: inlining, lines and verdicts."""

import itertools
import platform

import pytest
from harness import compile_program, import_recording, record
from skid import add_skid, instructions, symbol_range
from terminal import ENTER, Terminal

AWKWARD_NAME = "it's $(touch planted) `here`.c"
SOURCE = """\
static volatile unsigned sink;
static inline __attribute__((always_inline)) void stir(void)
{
    for (unsigned turn = 0; turn < 40000000; turn++) sink = sink * 33 + turn;
}
__attribute__((noinline)) void churn(void) { stir(); }
__attribute__((noinline)) void relay(void) { sink = 1; churn(); }
int main(void) { relay(); return sink == 7; }
"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recorded")
    (directory / AWKWARD_NAME).write_text(SOURCE)
    program = compile_program("gcc", directory / AWKWARD_NAME, directory / "churn", "-O2", "-g")
    return import_recording(record(directory / "churn.data", program))


def test_inlined_frames_fold_into_their_function(database):
    with Terminal(database) as terminal:
        assert "stir (inlined)" in terminal.cursor_line()
        terminal.press("i")
        assert "churn" in terminal.cursor_line() and "stir" not in terminal.text()
        assert "inlined:off" in terminal.text()


def test_a_repaired_frame_is_marked_found_and_explained(database):
    with Terminal(database, "--focus", "^main$") as terminal:
        assert terminal.line_with("relay").count("(inferred)") == 1
        terminal.press("]w")
        assert "tail call" in terminal.text()
        terminal.press("qV")
        assert "relay" not in terminal.text() and "stacks:recorded" in terminal.text()


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_lines_lead_to_the_source(database, size):
    with Terminal(database, size=size) as terminal:
        terminal.press("S")
        assert terminal.cursor_line().endswith(".c:4") and terminal.cell("it's").reverse
        terminal.press(ENTER)
        assert "for (unsigned turn" in terminal.text()


def test_the_editor_gets_the_file_name_as_it_is(database, tmp_path):
    env = {"VISUAL": None, "EDITOR": "printf '%s\\n' >arguments"}
    with Terminal(database, env=env, cwd=tmp_path) as terminal:
        terminal.send("So")
        terminal.wait_until(lambda: terminal.output.count(b"?1049h") == 2)
        arguments = (tmp_path / "arguments").read_text().splitlines()
        assert arguments == ["+4", str(database.with_name(AWKWARD_NAME))]
        assert [path.name for path in tmp_path.iterdir()] == ["arguments"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the simulated skid is for x86-64")
def test_false_recursion_is_highlighted_explained_and_repaired(tmp_path):
    (tmp_path / "skid.c").write_text(SOURCE)
    program = compile_program("gcc", tmp_path / "skid.c", tmp_path / "skid", "-O0", "-g")
    recording, skidded = record(tmp_path / "plain.data", program), tmp_path / "skid.data"
    code = instructions(program, symbol_range(program, "^main$"))
    early = next(at for at, text in code.items() if text.startswith("call"))
    leaf, caller = symbol_range(program, "^churn$")[4:], symbol_range(program, "^relay$")
    assert add_skid(recording, skidded, program, leaf, caller, itertools.cycle([early, None]))
    with Terminal(skidded, "--focus", "^main$") as terminal:
        assert "doubtful" in terminal.lines()[1] and "↻" not in terminal.text()
        terminal.press("g]")
        assert "main (moved)" in terminal.cursor_line()
        terminal.press("Vg]")
        assert "main !↻" in terminal.cursor_line() and terminal.cell("!↻").fg == "red"
        terminal.press("w")
        assert "skid" in terminal.line_with("Cause") and "not at fault" in terminal.text()
