"""A diff of two builds: what an edit must not disturb, and what the diff says of a real change."""

import functools
import os
from unittest.mock import ANY

import pytest
import rebuilds
from harness import PROGRAMS, compile_program, import_recording, record, stackview, stackview_json
from rebuilds import PAIRS, Pair
from terminal import Terminal

QUICK = ["rust-generic-type", "gcc-no-debug-info", "clang-swapped"]
CHECK = ("--fail-above=5", "--by=share")


@pytest.mark.parametrize("name", PAIRS if os.environ.get("ALL_PAIRS") else QUICK)
def test_an_idle_edit_is_no_change(tmp_path, name):
    sides = PAIRS[name].record(tmp_path)
    rows = stackview_json("diff", *sides, *CHECK, "--format=json", "--min-percent=10")["rows"]
    assert rows and all(
        row["self"]["old"]["samples"] and row["self"]["new"]["samples"] for row in rows
    )


@pytest.mark.parametrize(
    "pair, options, culprit",
    [
        (
            Pair((*rebuilds.RUSTC, "-g"), (rebuilds.cold_at("top"), rebuilds.slower)),
            (),
            "app.rs:35",
        ),
        (
            Pair(
                (*rebuilds.GCC, "-g"),
                (rebuilds.cold_at("top"), rebuilds.slower_lambda),
                "each",
                False,
            ),
            ("--no-source", "--no-code"),
            "app.cpp:23",
        ),
    ],
)
def test_a_slower_closure_is_found_among_renumbered_ones(tmp_path, pair, options, culprit):
    sides = pair.record(tmp_path, *options)
    stackview("diff", *sides, *CHECK, status=3)
    rows = stackview_json("diff", *sides, "--by=share", "--format=json")["rows"]
    (warm,) = [row["total"] for row in rows if culprit in row["name"]]
    focus = ("--focus", f"{culprit}}}", "--by=share", "--view=tree", "--format=json")
    assert stackview_json("diff", *sides, *focus)["nodes"][0]["total"] == warm | {"noise": ANY}
    assert 5 < warm["old"]["percent"] < 30 and warm["change"] > 10


def write_sides(folder, *texts):
    paths = [folder / "old.folded", folder / "new.folded"]
    for path, text in zip(paths, texts):
        path.write_text(text)
    return paths


def changes(*arguments):
    rows = stackview_json("diff", *arguments, "--format=json", "--min-percent=0")["rows"]
    return sorted((row["self"]["old"]["samples"], row["self"]["new"]["samples"]) for row in rows)


@pytest.mark.parametrize("name", ["app::main::{{closure#{}}}", "main.main.func{}"])
def test_names_alone_pair_closures_in_order(tmp_path, name):
    def side(*counts):
        return "".join(f"{name.format(at)} {n}\n" for at, n in enumerate(counts, 1) if n)

    sides = write_sides(tmp_path, side(800, 200, 3), side(2, 800, 200))
    assert changes(*sides) == [(0, 2), (3, 0), (200, 200), (800, 800)]
    assert changes(*sides, "--focus-function", name.format(2)) == [(800, 800)]
    sides = write_sides(tmp_path, side(800, 200), side(200, 800))
    assert changes(*sides) == [(200, 800), (800, 200)]


@pytest.fixture(scope="module")
def regressed(tmp_path_factory):
    """Gives the database of a build with these further flags."""

    @functools.cache
    def database(*flags):
        folder = tmp_path_factory.mktemp("regressed")
        source = PROGRAMS / "regressed.cpp"
        flags += ("-fno-partial-inlining",)  # after which gcc 14 omits the inlined frames
        program = compile_program("g++", source, folder / "app", "-O3", "-g", *flags)
        return import_recording(record(folder / "p.data", program, rate=4000))

    return database


def explained(*arguments):
    return stackview_json("diff", *arguments, "--format=json")


def test_the_cause_is_the_users_function(regressed):
    sides = regressed(), regressed("-DBUCKETS=256")
    diff = explained(*sides)
    assert "_M_" in diff["rows"][0]["name"] and diff["cause"]["name"] == "look_up"
    source = (PROGRAMS / "regressed.cpp").read_text()
    line = source[: source.index("long look_up(")].count("\n") + 1
    assert diff["cause"]["line"] == line and diff["compiler"] == []
    assert explained(*sides[::-1])["cause"]["name"] == "look_up"
    assert explained(*sides, "--by=share")["cause"]["name"] == "look_up"
    durations = [stackview_json("info", side, "--json")["duration"] for side in sides]
    assert [diff["elapsed"]["old"], diff["elapsed"]["new"]] == durations
    text = stackview("diff", *sides).stdout
    assert f"in look_up (regressed.cpp:{line}), mostly under unordered_map::find" in text
    with Terminal("diff", *sides) as terminal:
        assert " look_up " in terminal.cursor_line() and "in look_up" in terminal.line_with(
            "cause:"
        )
    same = explained(sides[0], sides[0], "--time=0-10")
    assert same["cause"] is None and same["elapsed"] is None


def test_the_change_in_each_kind_of_cost(regressed):
    sides = regressed(), regressed("-DCOPIES=40")
    diff = explained(*sides)
    assert diff["cause"]["name"] == "label"
    assert diff["costs"][0]["name"] == "allocation" and diff["costs"][0]["total"]["significant"]
    for side, database in zip(("old", "new"), sides):
        rows = stackview_json(
            "report", database, "--view=costs", "--format=json", "--min-percent=0"
        )["rows"]
        assert {row["name"]: row["total"]["samples"] for row in rows} == {
            row["name"]: row["total"][side]["samples"]
            for row in diff["costs"]
            if row["total"][side]["samples"]
        }


@pytest.mark.parametrize(
    "flag, name, change",
    [
        ("-fno-tree-vectorize", "add_up", "vectorised"),
        ("-DSCALE_ATTRIBUTE=__attribute__((noipa, optimize(0)))", "scale", "inlined"),
    ],
)
def test_what_the_compiler_changed(regressed, flag, name, change):
    sides = regressed(), regressed(flag)
    assert explained(*sides)["compiler"] == [{"name": name, "change": f"no longer {change}"}]
    assert explained(*sides[::-1])["compiler"] == [{"name": name, "change": f"now {change}"}]


def test_a_static_function_is_one_with_and_without_its_parameters(tmp_path):
    sides = write_sides(tmp_path, "f 500\ng(int) 500\n", "f(long) 500\ng(long) 500\n")
    assert changes(*sides) == [(0, 500), (500, 0), (500, 500)]
