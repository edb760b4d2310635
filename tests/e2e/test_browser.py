"""What each view of the browser shows, and what its keys do."""

import base64
import re
import shlex
import shutil

import pytest
from browser_profile import make_database
from harness import stackview
from terminal import BACKSPACE, DELETE, DOWN, ENTER, ESCAPE, LEFT, RIGHT, TAB, UP, Terminal

SIZES = pytest.mark.parametrize("size", [(80, 24), (200, 50)])


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return make_database(tmp_path_factory.mktemp("browser") / "app.db")


@pytest.fixture(scope="module")
def slower(database):
    changes = {"main serve parse": 450, "main walk walk walk": 40}
    return make_database(database.with_name("slower.db"), changes)


@pytest.fixture
def browser(database):
    with Terminal(database, "--library=show", size=(80, 40)) as terminal:
        yield terminal


def words(line):
    """A row without its bar and its guides."""
    return re.sub("[>*█-▏│├└┌─▾▸•]", " ", line).split()


def rows(terminal):
    return [words(line) for line in terminal.lines() if re.match(r"[ >*] *[\d.]+%", line)]


def names(terminal):
    return [next(word for word in row if "%" not in word) for row in rows(terminal)]


def selected(terminal):
    return " ".join(words(terminal.cursor_line()))


def search(text):
    return f"/{text}{ENTER}"


def test_the_tree_opens_on_hot_code(database):
    with Terminal(database, size=(200, 50)) as terminal:
        assert "app.db · cpu-clock · 1,000 samples" in terminal.lines()[0]
        assert [" ".join(row[:-1]) for row in rows(terminal)[2:12]] == [
            "80.0% main",
            "66.0% serve",
            "45.0% 30.0% parse",
            "15.0% 15.0% malloc ⋯2",
            "21.0% render",
            "10.0% qsort",
            "10.0% 10.0% compare ⋯1",
            "6.0% 6.0% Table::find",
            "5.0% 5.0% malloc ⋯1",
            "13.5% walk",
        ]
        assert "parse" in terminal.cursor_line() and "450 samples, 300 self" in terminal.text()
        row = terminal.cursor_line()
        assert terminal.screen.buffer[terminal.find(row)[1]][row.index("parse")].reverse
        assert terminal.cell("[1 Tree]").reverse
        assert terminal.cell("30.0%").fg == "red" and terminal.cell("30.0%").bg == "default"
        terminal.press("LE")
        assert terminal.cell("serve").bold and not terminal.cell("malloc").bold
        assert terminal.cell("page_fault").fg == "magenta"
        assert terminal.find("malloc")[0] == terminal.find("page_f")[0]
        assert terminal.find("malloc")[0] == terminal.cursor_line().index("parse")


def test_moving_opening_and_zooming(browser):
    for keys, expected in [
        ("C" + RIGHT + RIGHT, "15.0% malloc"),
        ("H", "15.0% 12.0% _int_malloc"),
        (LEFT + LEFT + LEFT, "45.0% 30.0% parse"),
        ("^", "66.0% serve"),
        ("C" + DOWN, "13.5% walk"),
        ("G", "20.0% 20.0% compact"),
        ("gEG" + UP, "20.0% work"),
    ]:
        browser.press(keys)
        assert selected(browser).startswith(expected)
    browser.press(search("render"), "z%")
    assert rows(browser)[0][:2] == ["100.0%", "render"] and "main" not in names(browser)
    assert "47.6%" in browser.line_with("qsort")
    browser.press(BACKSPACE, "%")
    assert selected(browser).startswith("31.8% render") and "% of parent" in browser.text()
    browser.press("%")
    assert selected(browser).startswith("210 render")
    browser.press("%")
    assert selected(browser).startswith("210 ms render")


def test_toggles_keep_the_cursor_and_the_open_nodes(browser):
    browser.press(search("compare"))
    before = browser.lines()
    browser.press("s")
    assert "names:full" in browser.text() and "compare" in browser.cursor_line()
    assert "4.5%" in browser.line_with("app::Table<int>::find(int)")
    browser.press("ssiiRRccVV")
    assert browser.lines() == before
    browser.press("LL")
    assert browser.cursor_line() in before and "compact" in names(browser)


def test_folded_library_frames_open_in_place(browser):
    browser.press(search("compare"), "L")
    assert "⋯1" in browser.cursor_line() and "hides 1 library frame" in browser.text()
    assert "qsort" in names(browser) and "msort" not in names(browser)
    browser.press("*")
    assert {"qsort", "msort"} <= set(names(browser)) and "compare" in browser.cursor_line()


def test_a_search_and_a_page_see_folded_frames(database):
    with Terminal(database, "--library=fold") as terminal:
        before = terminal.lines()
        terminal.press("/page_f")
        assert selected(terminal).startswith("3.0% 3.0% page_fault")
        terminal.press(ESCAPE)
        assert terminal.lines() == before
        terminal.press(search("_int_malloc"), "p")
        assert "75% called by parse" in terminal.text() and "calls page_fault" in terminal.text()
    with Terminal(database, "--library=fold", "--function=msort", "--view=function") as terminal:
        assert "100% called by render" in terminal.text()
    report = stackview("report", database, "--library=fold", "--function=msort").stdout
    assert "render" in report and "qsort" not in report


def test_recursion_is_marked_found_and_collapsed(browser):
    browser.press("}")
    assert "walk ↻" in browser.cursor_line() and browser.cell("↻").fg == "cyan"
    browser.press("r")
    assert "↻" not in browser.text() and "recursion:off" in browser.text()
    browser.press("R")
    assert "walk ↻ depth 3" in browser.cursor_line() and names(browser).count("walk") == 1


def test_details_list_instantiations(browser):
    browser.press(search("find"))
    assert "2 instantiations: 75%, 25%" in browser.text()
    browser.press("d")
    assert "25.0%  app::Table<long>::find(long)" in browser.text()


def test_search_is_incremental_and_can_be_cancelled(browser):
    before = browser.lines()
    browser.press("/^mal")
    assert selected(browser).startswith("15.0% malloc") and "matches 20.0%" in browser.text()
    browser.press("L")
    assert "no match" in browser.text()
    browser.press(ESCAPE)
    assert browser.lines() == before
    browser.press(search("^mal"), "n")
    assert selected(browser).startswith("5.0% malloc")
    assert browser.cell("malloc").underscore and browser.line_with("malloc").startswith("*")
    browser.press("N")
    assert selected(browser).startswith("15.0% malloc")


@SIZES
def test_callers(database, size):
    with Terminal(database, size=size) as terminal:
        terminal.press("2")
        assert selected(terminal) == "30.0% parse app" and terminal.cell("parse").reverse
        terminal.press("1", search("serve"), ESCAPE, "2")
        assert selected(terminal) == "30.0% serve app"
        terminal.press(search("^malloc"))
        assert [row[:2] for row in rows(terminal)] == [
            ["20.0%", "malloc"],
            ["15.0%", "parse"],
            ["5.0%", "render"],
        ]


@SIZES
def test_functions_and_their_page(database, size):
    with Terminal(database, "--library=show", size=size) as terminal:
        terminal.press("3")
        assert names(terminal)[:4] == ["parse", "compact", "_int_malloc", "walk"]
        assert terminal.cell("parse").reverse and terminal.cell("▼Self").bold
        terminal.press("O")
        assert names(terminal)[:3] == ["main", "serve", "parse"]
        terminal.press("v")
        assert rows(terminal)[1][:3] == ["30.0%", "17.0%", "libc.so.6"]
        terminal.press(DOWN, ENTER)
        assert set(names(terminal)) == {"malloc", "_int_malloc", "qsort", "msort"}
        terminal.press(search("malloc"), ENTER)
        assert [" ".join(row[:-1]) for row in rows(terminal)] == [
            "5.0% 25% called by render",
            "15.0% 75% called by parse",
            "20.0% malloc",
            "20.0% 17.0% 100% calls _int_malloc",
        ]
        terminal.press(UP, ENTER)
        assert selected(terminal) == "45.0% 30.0% parse app" and terminal.cell("[Function]").reverse
        terminal.press(BACKSPACE)
        assert selected(terminal).startswith("20.0% malloc")


@SIZES
def test_flame_graph(database, size):
    with Terminal(database, size=size) as terminal:
        terminal.press("4")
        assert terminal.cell(">parse").reverse
        assert terminal.find("▏render")[0] == round(0.45 * size[0])
        assert terminal.find("▏worker")[0] == round(0.8 * size[0])
        mine, library = terminal.cell("▏serve").bg, terminal.cell("▏malloc").bg
        assert (mine, library) == (terminal.cell("your code").bg, terminal.cell("library").bg)
        assert len({mine, library, terminal.cell("kernel").bg, "default"}) == 4
        terminal.press(RIGHT, ENTER, DOWN)
        assert terminal.find(">qsort")[0] == 0 and "parse" not in terminal.text()
        terminal.press(BACKSPACE, search("malloc"))
        assert terminal.cell("*_int_mal").underscore and "matches 20.0%" in terminal.text()


@SIZES
def test_a_time_range_filters_every_view(database, size):
    with Terminal(database, size=size) as terminal:
        terminal.press("5")
        assert "on-CPU only" in terminal.text() and terminal.cell("▲").fg == "brown"
        lane, axis = terminal.line_with("worker"), terminal.line_with("┬")
        start, width = axis.index("┬"), len(axis.strip())
        assert abs((lane.index("█") - start) / width - 0.6) < 0.03
        terminal.press("g ", RIGHT * (width // 4), ENTER, "3")
        assert "time 0.000 s to 0.2" in terminal.text() and "compact" not in names(terminal)
        terminal.press("u")
        assert "compact" in names(terminal)


@SIZES
def test_lines_without_line_information(database, size):
    with Terminal(database, size=size) as terminal:
        terminal.press("S")
        assert selected(terminal) == "45.0% 30.0% [no line information]"
        assert "lines of parse" in terminal.text() and terminal.cell("[no line").reverse


@SIZES
def test_diff(database, slower, size):
    with Terminal("diff", database, slower, size=size) as terminal:
        assert selected(terminal) == "+15.0% 300 ms 450 ms parse app"
        assert terminal.cell("+15.0%").fg == "red" and terminal.cell("-9.5%").fg == "green"
        assert "≈" in terminal.line_with("compact")
        terminal.press(ENTER)
        assert words(terminal.line_with("called by"))[:5] == "+15.0% 450 ms 600 ms".split()
        terminal.press(ESCAPE, "2")
        assert selected(terminal) == "+15.0% 300 ms 450 ms parse app"
        terminal.press("1")
        assert selected(terminal) == "+15.0% 450 ms 600 ms parse app"
        terminal.press("W")
        assert selected(terminal) == "+11.9% 45.0% 56.9% parse app"
        terminal.press("W4")
        assert terminal.cell("+serve").bg == terminal.cell("+slower").bg
        assert terminal.cell(">parse").reverse


def test_switching_views_keeps_the_function(browser):
    browser.press(search("compare"), ESCAPE)
    for key in ("2", "3", "4", "5" + "1", TAB):
        browser.press(key)
        assert browser.lines()[-4] == " compare"


def test_filters_leave_a_trail_and_are_undone(browser):
    browser.press(search("^malloc"), ESCAPE, "f")
    assert selected(browser).startswith("20.0% malloc") and "200 of 1,000" in browser.text()
    browser.press(RIGHT, DOWN, "x")
    assert "focus malloc › hide _int_malloc" in browser.text()
    assert selected(browser).startswith("20.0% 17.0% malloc")
    browser.press("suu", search("render"), "X")
    assert "790 of 1,000" in browser.text() and "names:full" in browser.text()
    browser.press("U", search("qsort"), "M")
    assert "hide module libc.so.6" in browser.text() and "1,000 samples" in browser.lines()[0]


def test_light_rows_are_gathered(browser):
    browser.press(".1", ENTER)
    assert words(browser.line_with("more"))[:2] == ["0.5%", "[2"] and "tidy" not in names(browser)
    browser.press("G", LEFT * 4, UP, ENTER)
    assert "tidy" in browser.cursor_line()
    browser.press(".lots", ENTER)
    assert "'lots' is not a percentage" in browser.text()


def test_picking_and_grouping_threads(browser):
    browser.press("t", DOWN, DOWN)
    assert selected(browser) == "[ ] 20.0% worker tid 11"
    browser.press(ENTER)
    assert selected(browser).startswith("100.0% 100.0% compact") and "thread 11" in browser.text()
    browser.press("t", ENTER, "T")
    assert names(browser)[:3] == ["all", "main", "work"] and "group:none" in browser.text()
    for key, expected in (("P", "pid 10"), ("D", "app.txt"), ("e", "on-CPU only")):
        browser.press(key)
        assert expected in browser.text()
        browser.press("q")


def test_the_mouse(browser):
    browser.press(search("render"), ESCAPE, LEFT, UP)
    browser.click(*browser.find("render"))
    assert "render" in browser.cursor_line() and "qsort" not in names(browser)
    browser.click(*browser.find("render"))
    browser.click(0, 0, button=65)
    assert "qsort" in browser.cursor_line()
    browser.click(*browser.find("Functions"))
    assert "[3 Functions]" in browser.text()
    start = len(browser.output)
    browser.press("\x1bOQ")
    assert b"1000l" in browser.output[start:] and "The mouse is off" in browser.text()


def test_deep_trees_and_long_names_stay_readable(tmp_path):
    path = [f"level{depth}" for depth in range(60)] + ["a_" * 60 + "tail"]
    forks = "".join(f"{';'.join(path[:depth])};aside 1\n" for depth in range(1, 61))
    (tmp_path / "deep.txt").write_text(f"{forks}{';'.join(path)} 1000\n")
    with Terminal(tmp_path / "deep.txt") as terminal:
        assert "…" in terminal.cursor_line() and "tail" in terminal.cursor_line()
        terminal.press(">" * 14)
        assert "a_a_tail" in terminal.cursor_line() and "…" not in terminal.cursor_line()
        terminal.press("<" * 14, "^" * 30)
        assert "level30" in terminal.cursor_line()


def copied(terminal):
    return base64.b64decode(re.findall(rb"\x1b]52;c;(.*?)\x07", terminal.output)[-1]).decode()


def test_copying_and_saving(database, tmp_path):
    with Terminal(database, cwd=tmp_path) as terminal:
        terminal.press("y", ENTER)
        assert copied(terminal) == "app\nmain  app\nserve  app\nparse  app\n"
        terminal.press("Y", DOWN, ENTER, "tree.txt", ENTER)
        saved = (tmp_path / "tree.txt").read_text()
        assert [words(line) for line in saved.splitlines()[1:]] == rows(terminal)
        terminal.press("Y", ENTER, "tree.txt", ENTER)
        assert "exists" in terminal.text() and (tmp_path / "tree.txt").read_text() == saved


def test_the_command_line_reproduces_the_view(browser):
    browser.press(search("render"), ESCAPE, "fsL3y", DOWN * 3, ENTER)
    command = shlex.split(copied(browser))
    with Terminal(*command[1:]) as again:
        assert rows(again) == rows(browser) and "focus render" in again.text()
    assert "compare" in stackview(*command[1:]).stdout


def test_a_teammate_opens_on_the_note_or_the_saved_view(database, tmp_path):
    copy = shutil.copy(database, tmp_path)
    with Terminal(copy) as author:
        author.press(search("compare"), "m", "slow «here»", ENTER)
        assert "✎ note" in author.cursor_line()
    with Terminal(copy) as teammate:
        assert "compare" in teammate.cursor_line()
        assert "slow «here» (on compare)" in teammate.text()
        teammate.press("Lf3B", "sorting", ENTER)
        saved = rows(teammate)
    with Terminal(copy) as teammate:
        assert rows(teammate) == saved and 'view "sorting"' in teammate.text()
        teammate.press("b", search("slow"), DELETE, "b")
        assert "slow" not in teammate.text() and "sorting" in teammate.cursor_line()
    with Terminal(copy, "--bookmark", "sorting") as teammate:
        assert rows(teammate) == saved


def test_who_calls_malloc_most(browser):
    browser.press("?")
    assert "search" in browser.line_with(" /  ") and "who calls" in browser.line_with(" p  ")
    browser.press("q", "/", "malloc", ENTER, "p")
    assert "75% called by parse" in browser.text()


def test_what_ran_in_that_spike(browser):
    browser.press("5", ENTER)
    assert "compact" in browser.cursor_line()
    browser.press("u", "5", "H", ENTER)
    assert "compact" in browser.cursor_line()
    assert re.search(r"time 0\.(59|60)\d s to 0\.(69|70)\d s", browser.text())


def test_what_got_slower(database, slower):
    with Terminal("diff", database, slower) as terminal:
        assert terminal.cursor_line() == terminal.lines()[3] and "parse" in terminal.cursor_line()


@pytest.mark.parametrize("view", ["tree", "flat", "callers"])
def test_the_minimum_under_a_focus_is_of_what_the_focus_leaves(database, view):
    """render has 210 of the 1,000 samples, so 25% of it is 5.25% of all: 60 pass, and 50 do not."""
    options = [database, "--focus", "render", "--min-percent", "25", "--view", view]
    with Terminal(*options) as terminal:
        for text in (terminal.text(), stackview("report", *options).stdout):
            assert "below 5.25%" in text and "find" in text and "malloc" not in text


def long_names(directory, count):
    path = directory / "long.folded"
    path.write_text("".join(f"main;f{at}_{'TaaT' * 1000}b! 1\n" for at in range(count)))
    return path


def test_a_search_that_hits_a_limit_says_so(tmp_path):
    with Terminal(long_names(tmp_path, 1), "--names=raw", cwd=tmp_path) as terminal:
        terminal.press("/*(.?){300}.{400}b$", "\x01", ".")
        assert "not searched" in terminal.lines()[-1]
        terminal.press(ENTER)
        assert "too many steps" in terminal.text() and "No function" not in terminal.text()


def test_escape_cancels_a_slow_search(tmp_path):
    """Left alone, it takes far longer than the key does to arrive."""
    with Terminal(long_names(tmp_path, 1000), "--names=raw", cwd=tmp_path) as terminal:
        terminal.press("/*(.?){60}b$", "\x01")  # no regular expression yet
        terminal.send(".")
        terminal.wait_for("matching")
        terminal.send(ESCAPE)
        terminal.wait_for("not searched")
        terminal.press(ENTER)
        assert "Cancelled" in terminal.text()


def test_a_search_or_a_click_chooses_a_cost(tmp_path):
    (tmp_path / "a.folded").write_text("main;grow;malloc 500\nmain;blit;memcpy 300\n")
    with Terminal(tmp_path / "a.folded", "--view", "costs", ready="kinds of cost") as terminal:
        terminal.press("/blit", ENTER)
        assert "blit" in terminal.cursor_line()
        terminal.click(*terminal.find("grow"))
        assert "grow" in terminal.cursor_line()
