"""A diff of two builds: what an edit must not disturb, and what the diff says of a real change."""

import os

import pytest
import rebuilds
from harness import stackview, stackview_json
from rebuilds import PAIRS, Pair

QUICK = ["rust-cold-inside", "rust-generic-type", "gcc-no-debug-info", "clang-swapped"]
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
    assert 5 < warm["old"]["percent"] < 30 and warm["change"] > 10


def write_sides(folder, *texts):
    paths = [folder / "old.folded", folder / "new.folded"]
    for path, text in zip(paths, texts):
        path.write_text(text)
    return paths


def changes(*arguments):
    rows = stackview_json("diff", *arguments, "--format=json", "--min-percent=0")["rows"]
    return {
        row["name"]: (row["self"]["old"]["samples"], row["self"]["new"]["samples"]) for row in rows
    }


@pytest.mark.parametrize("name", ["app::main::{{closure#{}}}", "main.main.func{}"])
def test_names_alone_pair_closures_in_order(tmp_path, name):
    def side(*counts):
        return "".join(f"{name.format(at)} {n}\n" for at, n in enumerate(counts, 1) if n)

    sides = write_sides(tmp_path, side(800, 200, 3), side(2, 800, 200))
    assert sorted(changes(*sides).values()) == [(0, 2), (3, 0), (200, 200), (800, 800)]
    (focused,) = changes(*sides, "--focus-function", name.format(2)).values()
    assert focused == (800, 800)
    sides = write_sides(tmp_path, side(800, 200), side(200, 800))
    assert sorted(changes(*sides).values()) == [(200, 800), (800, 200)]
