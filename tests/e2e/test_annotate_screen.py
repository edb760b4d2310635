"""The browser's annotation and types views."""

import re

import pytest
from annotations import objdump
from harness import PROGRAMS, compile_program, import_recording
from perf_writer import USER, Recording
from terminal import Terminal

ENTER, BACK = "\r", "\x7f"
SIZES = [(80, 24), (200, 50)]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """100 precise samples in pound_list: 60 on shape->totals, 30 on the inlined corners, and 10 on
    node->next. All are called by main, but for the last 10."""
    directory = tmp_path_factory.mktemp("screen")
    flags = ["-O2", "-g", "-no-pie", "-fno-pie"]
    program = compile_program("gcc", PROGRAMS / "fields.c", directory / "fields", *flags)
    code = objdump(program)

    def find(function, pattern, after=0):
        addresses = list(code[function])
        found = next(at for at in addresses if re.search(pattern, code[function][at]))
        return addresses[addresses.index(found) + after]

    caller = [find("main", "<pound_list>", after=1)]
    recording = Recording()
    event = recording.event("cycles:u", chain=True, precise=2)
    recording.comm(100, "fields")
    recording.map_binary(100, program)
    spots = [
        (r"0x290\(", 60, caller),
        (r"0x8\(%r..,%r..,8\)", 30, caller),
        (r"0x8\(%rdi\),", 10, []),
    ]
    for pattern, count, callers in spots:
        at = find("pound_list", pattern)
        for _ in range(count):
            recording.sample(event, 100, ip=at, chain=[USER, at, *callers], exact=True)
    recording.write(directory / "fields.data")
    return import_recording(directory / "fields.data")


def annotate(terminal, function):
    terminal.press("/", function, ENTER)
    terminal.press("a")


@pytest.mark.parametrize("size", SIZES)
def test_it_opens_at_the_hottest_line_and_steps_on(database, size):
    with Terminal(database, size=size) as terminal:
        annotate(terminal, "pound_list")
        assert re.search(r"60\.0% .*0x290\(.*totals\[\]", terminal.cursor_line())
        assert "sum += shape->totals[sum & 63];" in terminal.text()
        terminal.press("]")
        assert "30.0%" in terminal.cursor_line()
        assert re.search(r"height fields.c:\d+ < pound_list fields.c:\d+", terminal.text())
        assert "data-type: Shape +0x8 (corners[].y)" in terminal.text()
        terminal.press("d")
        assert re.search(r"height .*\n.*return shape->corners.*\n.*pound_list ", terminal.text())
        terminal.press("q", "A")
        assert "dword ptr" in terminal.cursor_line()
        terminal.press("v")
        assert re.search(r"30\.0% .*sum \+= height", terminal.cursor_line())
        terminal.press("i")
        assert "30.0%" in terminal.cursor_line()


@pytest.mark.parametrize("size", SIZES)
def test_calls_jumps_and_inlined_functions_are_followed(database, size):
    with Terminal(database, size=size) as terminal:
        annotate(terminal, "main")
        call = terminal.cursor_line()
        assert re.search(r"100\.0% .*call.*<pound_list>", call)
        terminal.press(ENTER, "]", ENTER)
        assert "Inlined into pound_list" in terminal.text()
        terminal.press(BACK, "/", "jne", ENTER)
        jump = terminal.cursor_line()
        terminal.press(ENTER)
        assert re.search(jump.split("0x")[1].strip() + " .*→", terminal.cursor_line())
        terminal.press(BACK)
        assert terminal.cursor_line() == jump
        terminal.press(BACK)
        assert terminal.cursor_line() == call


def test_it_can_be_limited_to_the_call_path(database):
    with Terminal(database) as terminal:
        annotate(terminal, "pound_list")
        assert "100 samples" in terminal.line_with("Self")
        terminal.press("@")
        assert re.search("90 samples.*this path", terminal.line_with("Self"))
        assert "66.7%" in terminal.cursor_line()


@pytest.mark.parametrize("size", SIZES)
def test_a_type_leads_to_its_fields_and_their_code(database, size):
    with Terminal(database, size=size) as terminal:
        terminal.press("6")
        assert re.search(r"90\.0% .* 1,168  Shape", terminal.cursor_line())
        terminal.press(ENTER)
        assert re.search(r"60\.0% .*0x290 +512  totals", terminal.cursor_line())
        assert re.search(r"0x2 +2  <hole>", terminal.text()) and "cache line 2" in terminal.text()
        terminal.press("]", ENTER)
        assert re.search(r"30\.0% .*height +fields.c:", terminal.cursor_line())
        terminal.press(ENTER)
        assert re.search(r"30\.0% .*movslq", terminal.cursor_line())
        terminal.press(BACK, BACK, BACK)
        assert "Shape" in terminal.cursor_line()


def test_both_views_survive_a_tiny_terminal(database):
    with Terminal(database) as terminal:
        annotate(terminal, "pound_list")
        terminal.resize(12, 4)
        terminal.press("]", "v", "v", "6", ENTER, ENTER, ENTER)
        terminal.resize(80, 24)
        terminal.press()
        assert "60.0%" in terminal.cursor_line()
