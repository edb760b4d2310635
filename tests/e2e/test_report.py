"""`report`, `info` and `diff`, as people and scripts use them."""

import contextlib
import shlex
import sqlite3

import pytest
from harness import STACKVIEW, import_recording, record, run, stackview, stackview_json
from sample_programs import sample_program

STACKS = (
    "main;parse;malloc 50\nmain;parse 10\nmain;draw;malloc 20\nmain;draw;fill 19\nmain;rare 1\n"
)


def database_of(directory, text, name="stacks"):
    source = directory / f"{name}.folded"
    source.write_text(text)
    return import_recording(source)


@pytest.fixture
def database(tmp_path):
    return database_of(tmp_path, STACKS)


def body(*arguments, **options):
    lines = stackview(*arguments, **options).stdout.splitlines()
    return [line for line in lines if not line.startswith("#")]


def report(file, *options):
    return stackview_json("report", file, "--format=json", *options)


def totals(rows):
    return {row["name"]: row["total"]["samples"] for row in rows}


def change(database, statement, *values):
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        db.execute(statement, values)


def perf_children(recording, module, samples):
    """Total and self samples by function, from the percentages of `perf report --children`."""
    options = "--children --stdio --no-inline -q -g none --sort dso,sym -t |".split()
    counts = {}
    for line in run("perf", "report", "-i", recording, *options).stdout.split("\n"):
        fields = [field.strip() for field in line.split("|")]
        if len(fields) == 4 and fields[2] == module and not fields[3].startswith("[.] 0"):
            name = fields[3].split()[1].split(".")[0]
            counts[name] = [round(float(share[:-1]) * samples / 100) for share in fields[:2]]
    return counts


@pytest.mark.parametrize("mode", ["fp", "dwarf"])
def test_functions_agree_with_perf_report(tmp_path, mode):
    program = sample_program("c")
    recording = record(tmp_path / "perf.data", program, 0.2, mode=mode, rate=4000)
    shape = "--view=flat --stacks=recorded --inline=off --min-percent=0".split()
    flat = report(import_recording(recording), *shape)
    ours = {row["name"]: row for row in flat["rows"] if row["module"] == str(program)}
    theirs = perf_children(recording, program.name, flat["samples"])
    # Where perf gives up early, its callers lack those samples.
    cut_short = flat["samples"] - theirs["_start"][0] if mode == "dwarf" else 0
    print(f"{mode}: {len(theirs)} functions, {cut_short} of {flat['samples']} samples cut by perf")
    assert len(theirs) >= 4 and cut_short < flat["samples"] / 4
    for name, (total, own) in theirs.items():
        if "@plt" not in name:
            assert ours[name]["self"]["samples"] == own, name
            assert total <= ours[name]["total"]["samples"] <= total + cut_short, name


def test_the_tree_indents_only_where_it_branches(database):
    assert body("report", database, "--min-percent=2") == [
        " Total   Self   Samples  Function",
        "100.0%   0.0%       100  main",
        " 60.0%  10.0%        60  |-parse",
        " 50.0%  50.0%        50  | malloc",
        " 39.0%   0.0%        39  |-draw",
        " 20.0%  20.0%        20  | |-malloc",
        " 19.0%  19.0%        19  | `-fill",
        "  1.0%                1  `-(1 more below 2%)",
    ]


def test_small_rows_do_not_indent_an_only_child(tmp_path):
    database = database_of(tmp_path, "a;b;c 9700\na;small 200\na;b;tiny 1\nother 99\n")
    assert [line[25:] for line in body("report", database, "--min-percent=5")[1:]] == [
        "|-a",
        "| |-(1 more below 5%)",
        "| b",
        "| c",
        "`-(1 more below 5%)",
    ]


def test_a_tree_that_branches_at_every_level_keeps_its_lines_short(tmp_path):
    comb = "".join("deep;" * depth + "leaf 1\n" for depth in range(1, 400))
    lines = body("report", database_of(tmp_path, comb), "--min-percent=0")
    assert len(lines) == 1 + 2 * 399 and max(map(len, lines)) < 300


@pytest.mark.parametrize("view", ["tree", "callers"])
def test_json_nodes_add_up(database, view):
    nodes = report(database, "--view", view, "--min-percent=20")["nodes"]
    assert len(nodes) >= 4
    for node in nodes:
        below = sum(other["total"]["weight"] for other in nodes if other["parent"] == node["id"])
        assert node["total"]["weight"] == node["self"]["weight"] + node["omitted"]["weight"] + below


@pytest.mark.parametrize("base, percent", [("profile", 19), ("root", 48.7), ("parent", 48.7)])
def test_percentages_have_a_base(database, base, percent):
    nodes = report(database, "--focus=draw", "--percent-of", base)["nodes"]
    assert (nodes[-1]["name"], round(nodes[-1]["total"]["percent"], 1)) == ("fill", percent)


def test_one_command_says_who_calls_a_function(database):
    page = report(database, "--function=malloc")
    assert list(totals(page["callers"]).items()) == [("parse", 50), ("draw", 20)]
    assert page["function"]["self"]["samples"] == 70 and page["callees"] == []
    callers = report(database, "--view=callers", "--function=draw")["nodes"]
    assert totals(callers) == {"draw": 39, "main": 39}


def test_lists_sort(database):
    names = list(totals(report(database, "--view=flat", "--sort=name")["rows"]))
    assert names == sorted(names) and len(names) == 6
    assert report(database, "--view=flat", "--sort=total")["rows"][0]["name"] == "main"


def test_a_time_range_finds_what_ran_in_a_spike(tmp_path):
    samples = [("calm", 7, second) for second in (100, 104, 109)] + [("burst", 8, 105)] * 4
    samples.sort(key=lambda sample: sample[2])
    text = "".join(
        f"worker {tid} {second}.000000: 10 cycles:\n\t10 {name} (/p)\n\n"
        for name, tid, second in samples
    )
    database = database_of(tmp_path, text)
    timeline = report(database, "--view=timeline", "--buckets=2", "--time=0-10")
    assert timeline["edges"] == [0, 5 * 10**9, 10 * 10**9]
    assert {lane["tid"]: lane["running"] for lane in timeline["lanes"]} == {7: [20, 10], 8: [0, 40]}
    assert totals(report(database, "--view=flat", "--time=5-6")["rows"]) == {"burst": 4}
    threads = report(database, "--view=threads")["rows"]
    assert [(row["tid"], row["total"]["samples"]) for row in threads] == [(8, 4), (7, 3)]
    assert body("report", database, "--view=timeline", "--buckets=2", "--time=0-10")[-2].endswith(
        "|52|  worker (7)"
    )


def test_markdown_keeps_text_as_text_and_its_command_reproduces_it(tmp_path):
    database = database_of(tmp_path, "main;it's ````<b>$(x) 3\nmain;other 1\n", "my stacks")
    note = "```\n# look <img src=x>"
    change(database, "INSERT INTO note VALUES (1, ?, ?, 'ann', 1)", "main\nother", note)
    options = ["--hide-function", "it's $HOME", "--min-percent=1"]
    markdown = stackview("report", database, "--format=markdown", *options).stdout
    text = stackview("report", database, *options).stdout
    table = markdown.split("\n`````text\n")[1].split("`````\n")[0]
    assert text.startswith(table) and "other  [note 1]" in table
    assert "\n````text\n[note 1] On other, by ann, 1970-01-01:\n  ```\n  # look" in markdown
    command = markdown.split("```sh\n")[1].split("\n")[0]
    assert run("sh", "-c", command.replace("stackview", shlex.quote(STACKVIEW), 1)).stdout == text


def test_a_bookmark_gives_the_view_and_options_add_to_it(database):
    save = "INSERT INTO bookmark VALUES (?, ?, ?, ?, ?, 'ann', 1)"
    change(database, save, 1, "drawing", "flat", "--focus=draw\n", "")
    change(database, save, 2, "page", "function", "", "main\nparse")
    change(database, save, 3, "damaged", "tree", "--focus=(\n", "")
    assert totals(report(database, "--bookmark=drawing", "--hide=fill")["rows"]) == {
        "draw": 39,
        "malloc": 20,
    }
    assert report(database, "--bookmark=page")["function"]["name"] == "parse"
    assert (
        "bookmark 'damaged'" in stackview("report", database, "--bookmark=damaged", status=1).stderr
    )
    listed = stackview_json("info", database, "--json")["bookmarks"][0]
    assert (listed["name"], listed["options"]) == ("drawing", ["--focus=draw"])
    assert "drawing: flat view, by ann" in stackview("info", database).stdout


@pytest.mark.parametrize(
    "options, status, words",
    [
        ("--focus=(", 2, "regular expression"),
        ("--time=soon", 2, "not a range"),
        ("--view=function", 2, "needs --function"),
        ("--view=tree --function=main", 2, "does not apply"),
        ("--min-percent=101", 2, "min-percent"),
        ("--function=absent", 1, "no function"),
        ("--event=cycles", 1, "no event"),
        ("--bookmark=absent", 1, "no bookmark"),
        ("--time=0-1", 1, "no times"),
        ("--view=timeline --format=json", 1, "no times"),
    ],
)
def test_a_report_that_cannot_be_made_prints_only_why(database, options, status, words):
    done = stackview("report", database, *options.split(), status=status)
    assert words in done.stderr and done.stdout == ""


def test_info_counts_each_event_and_says_what_is_missing(tmp_path):
    text = "p 7 1.0: 900 cycles:\n\t10 big (/p)\n\n" + "p 7 2.0: 1 faults:\n\t10 f (/q)\n\n" * 2
    database = database_of(tmp_path, text)
    info = stackview_json("info", database, "--json")
    assert (info["samples"], info["lost"], info["duration"]) == (3, 0, 10**9)
    events = [(event["name"], event["samples"], event["weight"]) for event in info["events"]]
    assert events == [("cycles", 1, 900), ("faults", 2, 2)]
    assert [(row["path"], row["self"]["percent"]) for row in info["modules"]] == [
        ("/p", 100),
        ("/q", 0),
    ]
    assert "on-CPU only" in stackview("info", database).stdout


def test_diff_is_a_check_for_ci(tmp_path):
    old = database_of(tmp_path, "main;steady 8000\nmain;hot 2000\n", "old")
    new = database_of(tmp_path, "main;steady 8050\nmain;hot 2600\n", "new")
    assert [line.split() for line in body("diff", old, new)[1:3]] == [
        ["+6.00%", "2,000", "2,600", "hot"],
        ["+0.50%", "noise", "8,000", "8,050", "steady"],
    ]
    assert "hot grew by 6.00%" in stackview("diff", old, new, "--fail-above=5", status=3).stderr
    stackview("diff", old, new, "--fail-above=7%")
    stackview("diff", new, old, "--fail-above=0")
    tree = stackview_json("diff", old, new, "--view=tree", "--by=share", "--format=json")
    assert [node["name"] for node in tree["nodes"]] == ["main", "hot", "steady"]
    assert tree["nodes"][1]["total"]["change"] == pytest.approx(100 * 2600 / 10650 - 20)
    assert (tree["old"]["weight"], tree["new"]["weight"]) == (10000, 10650)


def test_diff_has_the_views_of_a_report(tmp_path):
    old = database_of(tmp_path, "main;parse;malloc 500\nmain;gone;malloc 300\nmain 200\n", "old")
    new = database_of(tmp_path, "main;parse;malloc 900\nmain 200\n", "new")
    callers = ["+40.00% 500 900 |-parse", "+40.00% 500 900 | main"]
    callers += ["-30.00% 300 - `-gone", "-30.00% 300 - main"]
    lines = body("diff", old, new, "--view=callers", "--function=malloc")
    assert [" ".join(line.split()) for line in lines[2:]] == callers
    page = stackview_json("diff", old, new, "--function=malloc", "--format=json")
    assert page["function"]["total"]["change"] == 10 and page["callees"] == []
    assert {row["name"]: row["total"]["change"] for row in page["callers"]} == {
        "parse": 40,
        "gone": -30,
    }
    (module,) = stackview_json("diff", old, new, "--rows=module", "--format=json")["rows"]
    assert [module["self"][side]["samples"] for side in ("old", "new")] == [1000, 1100]
    assert "needs --function" in stackview("diff", old, new, "--view=function", status=2).stderr


def test_diff_follows_lines_that_moved_with_their_function(tmp_path):
    source = "int main(void) {\nfor (volatile long at = 0; at < 100000000; at++) continue;\n}\n"
    sides = []
    for name, gap in (("old", 0), ("new", 7)):
        (tmp_path / f"{name}.c").write_text("\n" * gap + source)
        run("cc", "-g", "-O1", "-o", tmp_path / name, tmp_path / f"{name}.c")
        sides.append(import_recording(record(tmp_path / f"{name}.data", tmp_path / name)))
    rows = stackview_json("diff", *sides, "--view=lines", "--function=main", "--format=json")[
        "rows"
    ]
    loop = max(rows, key=lambda row: row["self"]["old"]["samples"])
    assert (loop["file"], loop["line"]) == (str(tmp_path / "new.c"), 9)
    assert min(loop["self"][side]["percent"] for side in ("old", "new")) > 50


def test_diff_refuses_unlike_events(tmp_path, database):
    cycles = database_of(tmp_path, "p 7 1.0: 900 cycles:\n\t10 big (/p)\n\n", "cycles")
    assert "unlike events" in stackview("diff", database, cycles, status=1).stderr


def test_the_heading_names_the_program_without_the_options_of_perf(database):
    command = "/usr/bin/perf record -F 999 -g -- ./server -- input"
    change(database, "UPDATE recording SET command = ?", command)
    assert stackview("report", database).stdout.startswith("# ./server -- input\n")
    assert command in stackview("info", database).stdout


def test_diff_warns_of_sides_that_were_made_differently(tmp_path):
    source = tmp_path / "spin.c"
    source.write_text("volatile int n; int main(void) { while (n < 50000000) n++; }")

    def profile(name, flag, call_graph):
        (tmp_path / name).mkdir()
        program, recording = tmp_path / name / "spin", tmp_path / f"{name}.data"
        run("gcc", "-O1", flag, source, "-o", program)
        record(recording, program, mode=call_graph)
        return import_recording(recording)

    old, new = profile("old", "-g", "fp"), profile("new", "-g0", "dwarf")
    modes, symbols = stackview_json("diff", old, new, "--format=json")["caveats"]
    assert modes.startswith("call graphs differ (old frame-pointer, new dwarf)")
    assert symbols.startswith("only the old spin has debug info")
    assert f"# warning: {symbols}\n" in stackview("diff", old, new).stdout
    assert stackview_json("diff", old, new, "--format=json", "--inline=off")["caveats"] == [modes]
    assert stackview_json("diff", old, old, "--format=json")["caveats"] == []


@pytest.mark.parametrize("view", ["tree", "flat"])
def test_under_a_focus_the_remainder_names_its_bound_in_the_percentages_shown(tmp_path, view):
    database = database_of(tmp_path, "main;big 900\nmain;small;a 95\nmain;small;b 5\n")
    rows = body("report", database, "--view", view, "--focus", "small", "--min-percent", "10")
    assert [row.split()[0] for row in rows if "(1 more below 1%)" in row] == ["0.5%"]
