"""Events, or recordings, side by side."""

import collections
import re

import pytest
from harness import compile_program, import_recording, record, run, stackview, stackview_json
from inputs import CORPUS
from terminal import DOWN, ENTER, Terminal

EVENTS = ["cycles:u", "instructions:u", "cache-misses:u"]
PERIODS = [1000, 3000, 10]
LONG_NAME = "rebuild_the_search_index"
# By leaf, the samples of each event.
SAMPLES = {"parse": [120, 40, 10], LONG_NAME: [60, 150, 0], "log": [20, 10, 0], "fetch": [0, 0, 30]}
THREE = ("--columns", "cycles,instructions,cache-misses")


def write_script(path, events=EVENTS, samples=SAMPLES):
    lines = [
        f"app 7/7 1.000000: {period} {event}:\n\t{len(leaf):x}0 {leaf} (/app)\n\t2 main (/app)\n\n"
        * count
        for leaf, counts in samples.items()
        for event, period, count in zip(events, PERIODS, counts)
    ]
    path.write_text("".join(lines))
    return import_recording(path)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return write_script(tmp_path_factory.mktemp("columns") / "app.txt")


def rows(file, *options, view="flat"):
    report = stackview_json("report", file, "--view", view, "--format", "json", *options)
    return {row["name"]: row for row in report.get("rows", report.get("nodes"))}


@pytest.mark.parametrize("view", ["flat", "tree", "lines", "callers"])
def test_each_column_counts_its_event(database, view):
    found = rows(database, *THREE, view=view)
    for leaf, counts in SAMPLES.items():
        for event, period, count in zip(EVENTS, PERIODS, counts):
            total = found[leaf]["columns"][event]["total"]
            whole = sum(other[EVENTS.index(event)] for other in SAMPLES.values())
            assert (total["samples"], total["weight"]) == (count, count * period)
            assert total["percent"] == pytest.approx(100 * count / whole)


def test_a_function_that_folding_hides_keeps_its_columns(database):
    found = rows(database, *THREE, "--library", "fold", "--function", "parse", view="lines")
    assert list(found["parse"]["columns"]) == EVENTS


def test_a_report_has_one_event_unless_asked(database):
    found = rows(database)
    assert "fetch" not in found and "columns" not in found["parse"]


@pytest.mark.parametrize("option", ["--sort-by", "--event"])
def test_any_column_sorts_and_stays_in_its_place(database, option):
    found = rows(database, *THREE, option, "cache-misses")
    assert list(found)[:2] == ["fetch", "parse"]
    assert list(found["fetch"]["columns"]) == EVENTS


def test_shares_of_the_parent_are_each_columns_own(database):
    found = rows(database, *THREE, "--drop", "fetch", "--percent-of", "parent", view="tree")
    assert found["parse"]["columns"]["cache-misses:u"]["total"]["percent"] == 100


def test_a_ratio_needs_enough_samples(database):
    found = rows(database, "--columns", "all")
    assert found["parse"]["ratios"]["ipc"]["self"] == pytest.approx(40 * 3000 / (120 * 1000))
    assert found["log"]["ratios"] == {"ipc": {"self": None, "total": None}}
    text = stackview("report", database, *THREE, "--view", "flat").stdout
    assert re.search(r"60.0% +20.0% +25.0% +1.00 +parse", text)
    assert re.search(r"10.0% +5.0% +log", text)


def test_a_ratio_needs_periods_of_the_same_code(database, tmp_path):
    assert rows(database, *THREE, "--weight", "samples")["parse"]["ratios"] == {}
    for events in ["cycles:k", "instructions:u"], ["cpu_atom/cycles/", "cpu_core/instructions/"]:
        unlike = write_script(tmp_path / "unlike.txt", events)
        assert rows(unlike, "--columns", "all")["parse"]["ratios"] == {}


def test_an_events_name_may_hold_commas(tmp_path):
    events = ["cpu/event=0x3c,umask=0/", "cpu/event=0xc0,umask=0/"]
    file = write_script(tmp_path / "raw.txt", events)
    assert list(rows(file, "--columns", ",".join(events))["parse"]["columns"]) == events


def test_a_column_for_each_recording(database, tmp_path):
    other = write_script(tmp_path / "other.txt", samples={"parse": [5], "idle": [15]})
    stackview("merge", database, other, "-o", tmp_path / "both.db")
    found = rows(tmp_path / "both.db", "--columns", "recordings", "--sort-by", "2")
    assert list(found)[0] == "idle"
    selves = {name: one["self"]["samples"] for name, one in found["parse"]["columns"].items()}
    assert selves == {"app.db": 120, "other.db": 5}
    with Terminal(tmp_path / "both.db", "--event", "cycles") as browser:
        browser.press("e", "G", ENTER)
        assert re.search(r"60.0% +25.0% .*parse", browser.text())


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["report", "--columns", "cycles,nonsense"], 1, "there is no event 'nonsense'"),
        (["report", "--columns", "all", "--sort-by", "x"], 1, "the columns are: cycles:u, "),
        (["report", "--sort-by", "cycles"], 2, "needs --columns"),
        (["report", "--columns", "all", "--view", "threads"], 2, "does not apply"),
        (["export", "--format", "folded", "--columns", "all"], 2, "pick one event with --event"),
    ],
)
def test_what_cannot_be_shown_is_refused(database, arguments, status, message):
    assert message in stackview(arguments[0], database, *arguments[1:], status=status).stderr


def test_the_browser_opens_on_all_events_and_names_stay_readable(database):
    with Terminal(database) as browser:
        browser.press("1")
        assert re.search(r"▼cycles +instruct +cach-mis +IPC", browser.text())
        assert re.search(rf"30.0% +75.0% +7.50 .*{LONG_NAME}", browser.text())
        browser.press("3", "|", "|")
        assert re.search(r"cycles +instruct▼cach-mis", browser.text())
        assert browser.text().index("fetch") < browser.text().index("parse")
        browser.press("e", "g", DOWN, " ", ENTER)
        assert "instruct" not in browser.text() and "▼cach-mis" in browser.text()
        browser.press("e", "g", ENTER)
        assert "▼Self" in browser.text() and "fetch" not in browser.text()


def test_a_row_that_is_heavy_in_any_column_stays_in_sight(tmp_path):
    samples = {"parse": [900, 1, 1], "fetch": [0, 0, 99], "one": [0, 0, 2], "two": [0, 0, 2]}
    file = write_script(tmp_path / "a.txt", samples=samples)
    assert set(rows(file, *THREE, "--min-percent", "10")) == {"main", "parse", "fetch"}
    with Terminal(file, "--min-percent", "10") as browser:
        assert re.search(r"95.2% .*fetch.*\n +3.8% .*\[2 more", browser.text())
        browser.press("3")
        assert "fetch" in browser.text() and "and 2 below" in browser.text()


def test_the_first_screen_passes_over_no_caller_that_another_column_needs(tmp_path):
    def sample(event, depth):
        frames = "".join(f"\t{at + 1:x}0 step{at} (/app)\n" for at in reversed(range(depth)))
        return f"app 7/7 1.000000: 5 {event}:\n{frames}\n"

    (tmp_path / "a.txt").write_text(sample("cycles", 40) * 9 + sample("cache-misses", 21))
    with Terminal(import_recording(tmp_path / "a.txt")) as browser:
        assert "step39" in browser.text() and "step20" in browser.text()


def test_source_and_instructions_have_the_columns(tmp_path):
    source = tmp_path / "touch.c"
    source.write_text(
        "static volatile char pages[2000][4096];\n"
        "int main(void) {\n"
        "    for (int at = 0; at < 2000; at++) pages[at][0] = 1;\n"
        "    for (int at = 0; at < 100000000; at++) pages[0][0]++;\n"
        "}\n"
    )
    compile_program("gcc", source, tmp_path / "touch", "-O1", "-g")
    events = ["cpu-clock/period=1000000/u", "page-faults/period=1/u"]
    record(tmp_path / "a.data", tmp_path / "touch", mode="fp", event=",".join(events), rate=0)
    file = import_recording(tmp_path / "a.data")

    def listed(*options):
        listing = stackview_json("annotate", file, "main", "--format", "json", *options)
        return listing["lines"] + listing["copies"][0]["instructions"]

    both = listed("--columns", "all")
    for event in events:
        alone = [row["self"] for row in listed("--event", event)]
        assert [row["columns"][event]["self"] for row in both] == alone
    hottest = [max(both, key=lambda row: row["columns"][one]["self"]["samples"]) for one in events]
    assert [row["line"] for row in hottest] == [4, 3]


SEVERAL_EVENTS = """converter-multi-event-single-process quipper-armv7-3.4 quipper-group-desc-4.14
    quipper-hw-and-sw-3.4 quipper-i686-3.4 quipper-lost-samples-4.4 quipper-singleprocess-3.4
    quipper-pipe-header-features-group-desc-6.8 quipper-pipe-hw-and-sw-3.4
    quipper-pipe-lost-samples-4.4 quipper-throttle-3.8"""


@pytest.mark.parametrize("name", SEVERAL_EVENTS.split())
def test_the_corpus_has_perf_scripts_counts(tmp_path, name):
    file = CORPUS / "perf-data" / f"{name}.data"
    if not file.exists():
        pytest.skip("no corpus: set STACKVIEW_CORPUS")
    stackview("import", file, "-o", tmp_path / "a.db")
    options = ("--columns", "all", "--idle", "include", "--min-percent", "0")
    nodes = stackview_json("report", tmp_path / "a.db", "--format", "json", *options)["nodes"]
    assert len(nodes[0]["columns"]) > 1
    script = run("perf", "script", "-f", "-i", file, "-G", "-F", "event,period")
    expected, found = collections.Counter(), collections.Counter()
    for period, event in re.findall(r"^ *(\d+) +(\S+): *$", script.stdout, re.MULTILINE):
        event = event.removesuffix("H")  # perf adds it to the names that it makes up
        expected.update({(event, "samples"): 1, (event, "weight"): int(period)})
    for node in nodes:
        for event, one in node["columns"].items():
            event = event.removesuffix("H")
            found.update({(event, key): one["self"][key] for key in ("samples", "weight")})
    assert found == expected


def test_headings_say_what_the_numbers_leave_out(database):
    with Terminal(database, *THREE) as terminal:
        assert "| next column" in terminal.text() and "without callees" not in terminal.text()
        terminal.press("3")
        assert "without callees" in terminal.text()
