"""Follows the tutorial and the recipes as they are written, and checks the manual's links."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import SAMPLES, SOURCE, STACKVIEW, require, require_recording, run
from terminal import ENTER, Terminal

DOCS = SOURCE / "docs"
PAGES = [SOURCE / "README.md", *sorted(DOCS.glob("*.md"))]
LESSONS = (DOCS / "tutorial.md").read_text() + (DOCS / "recipes.md").read_text()
# Each block of commands, and the excerpt of its output if one comes straight after it.
BLOCKS = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", LESSONS, re.S)


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The reader's directory, and what each block printed, after all have run in one shell."""
    require("g++")
    require_recording()
    top = tmp_path_factory.mktemp("checkout")
    (top / "samples").symlink_to(SAMPLES)
    (top / "build").mkdir()
    (top / "build" / "stackview").symlink_to(Path(STACKVIEW).resolve())
    script = "printf '\\f'\n".join(commands for commands, _ in BLOCKS)
    done = run("bash", "-e", "-c", script, cwd=top, stdin=subprocess.DEVNULL)
    return top / "build" / "tutorial", done.stdout.split("\f")


def wording(line):
    """A line without what differs from run to run. Signs, names and line numbers stay."""
    line = re.sub(r"^# costs: .*", "# costs:", line)
    line = re.sub(r"; the rest in .*|\. This includes .*|, mostly under .*| via .*", "", line)
    line = re.sub(r"(?<![\w:.,])(?<!status )<?\d[\d.,]*(%| [mu]?s\b)?", "", line)
    return " ".join(line.split())


def test_each_block_prints_what_its_page_shows(followed):
    _, outputs = followed
    assert sum(bool(shown) for _, shown in BLOCKS) >= 8
    for (commands, shown), output in zip(BLOCKS, outputs, strict=True):
        printed = [wording(line) for line in output.splitlines()]
        for line in shown.splitlines():
            assert wording(line) in printed, f"{commands}{output}"


def test_the_tutorial_keys_show_what_it_says(followed):
    rows = re.findall(r"^\| (`.+`) \| .+ \| `(.+)` \|$", (DOCS / "tutorial.md").read_text(), re.M)
    assert len(rows) >= 5
    with Terminal(followed[0] / "before.db") as terminal:
        assert "in count_visits, visits.cpp:34" in terminal.lines()[2]
        for keys, expected in rows:
            terminal.press(*re.findall("`(.)`", keys))
            assert expected in terminal.text()


@pytest.mark.parametrize(
    "file, keys, expected",
    [
        ("before.db", ["7"], "count_visits visits.cpp:34"),
        ("before.db", ["a"], "if (!is_robot(request, robots))"),
        ("before.db", ["7", "1/malloc", ENTER, "p"], "called by count_visits at visits.cpp:34"),
        ("before.db", ["L", "]", "w"], "Cause: "),
        ("wall.db", ["0"], "sessions_lock in save_sessions"),
        ("wall.db", ["8"], "lock sessions_lock"),
        ("wall.db", ["5", "H", ENTER], "u undo"),
    ],
)
def test_the_recipes_keys(followed, file, keys, expected):
    with Terminal(followed[0] / file) as terminal:
        terminal.press(*keys)
        assert expected in terminal.text()


def test_the_critical_path_warns_where_wakers_were_not_recorded(followed):
    file = followed[0] / "wall.db"
    lacks_wakers = "wakers not seen" in run(STACKVIEW, "info", file, "--json").stdout
    with Terminal(file) as terminal:
        terminal.send("!")
        terminal.wait_for("critical path")
        terminal.settle()
        assert ("No wakers were recorded" in terminal.text()) == lacks_wakers


def test_the_picture_has_the_words_of_the_real_screen_in_colour(followed):
    require("tmux")
    file = followed[0] / "before.db"
    picture = run(sys.executable, SOURCE / "build-aux" / "screenshot", STACKVIEW, file).stdout
    texts = list(ElementTree.fromstring(picture).iter("{http://www.w3.org/2000/svg}text"))
    with Terminal(file) as terminal:
        screen = re.sub("[ \n▏▎▍▌▋▊▉█│─├└]", "", terminal.text())
    assert "".join(text.text for text in texts) == screen
    assert len({text.get("fill") for text in texts}) >= 3


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    contents = PAGES[0].read_text().split("## Manual")[1]
    assert set(re.findall(r"docs/([\w-]+\.md)", contents)) == {page.name for page in PAGES[1:]}
