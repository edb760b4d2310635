"""The output of `perf script` and folded stacks."""

import gzip

import pytest
from harness import folded, import_recording, record, run, stackview, stackview_json
from inputs import build_situations, event_totals, query


def import_text(tmp_path, text):
    (tmp_path / "input.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return import_recording(tmp_path / "input.txt")


def export(database, *options):
    return stackview("export", database, "--format", "folded", *options).stdout


def test_periods_weigh_samples(tmp_path):
    small = "p 7 1.0: 50 cycles:\n\t10 small (/p)\n\n"
    database = import_text(tmp_path, "p 7 1.0: 900 cycles:\n\t10 big (/p)\n\n" + small * 2)
    assert export(database) == "p;big 900\np;small 100\n"
    assert folded(database) == {("p", "big"): 1, ("p", "small"): 2}


def test_thread_names_survive_whole(tmp_path):
    names = ["pool 2 io", "[net 0]", "w:1", "42"]
    samples = [f"{name} 71 [003] {5.25 + at}: 1 cycles:\n\n" for at, name in enumerate(names)]
    database = import_text(tmp_path, "".join(samples))
    rows = query(database, "SELECT thread, tid, cpu, seconds FROM samples_over_time")
    assert rows == [(name, 71, 3, at) for at, name in enumerate(names)]


def test_parentheses_and_spaces_in_names_and_modules(tmp_path):
    frames = {
        "Box<int (char)>::operator()": "/p",
        "(anonymous namespace)::step": "/opt/my app/p",
        "gone": "/p (deleted)",
        "compiled": "[code cache]",
    }
    lines = [f"\t10 {name}+0x4 ({module})\n" for name, module in frames.items()]
    database = import_text(tmp_path, "p 7 1.0: 1 cycles:\n" + "".join(lines))
    assert dict(query(database, "SELECT function, module FROM top_functions")) == frames
    assert folded(database, "--names", "full") == {("p", *reversed(frames)): 1}


@pytest.mark.parametrize(
    "text",
    [
        b"a;b 2\r\na;c 3\r\n",
        b"a;b 2\na;c 3\n\n",
        b"a;b 2\na;c 3",
        b"\xef\xbb\xbf# note\na;b 2\na;c 3\n",
        gzip.compress(b"a;b 2\na;c 3\n", mtime=0),
    ],
    ids=["crlf", "blank", "unended", "bom", "gzip"],
)
def test_line_ends_and_compression_change_nothing(tmp_path, text):
    assert export(import_text(tmp_path, text)) == "a;b 2\na;c 3\n"
    stackview("import", "-", "-o", tmp_path / "piped.db", input=text, text=False)
    assert export(tmp_path / "piped.db") == "a;b 2\na;c 3\n"


def test_recursion_counts_once_in_the_list_of_functions(tmp_path):
    database = import_text(tmp_path, "main;f;f;f 6\nmain;f;g;f 3\nmain 1\n")
    report = stackview_json("report", database, "--view", "flat", "--format", "json")
    shares = {
        row["name"]: (row["total"]["percent"], row["self"]["percent"]) for row in report["rows"]
    }
    assert shares == {"main": (100, 10), "f": (90, 90), "g": (30, 0)}


def test_our_own_folded_export_comes_back_the_same(tmp_path):
    text = (
        "my app;[truncated];f;[missing caller];g 2\n"
        "my app;main;[unknown libz.so.1+0x4f10] 0.25\n"
        "my app;main;a_[i];b_[r];c_[r]_[i];d;sys_[k] 3\n"
        "my app;main;a_[i];d 4\n"
        "my app;main;hot loop 1_[j] 5\n"
    )
    database = import_text(tmp_path, text)
    assert export(database, "--marks") == text
    assert (
        folded(database, "--inline", "off", "--stacks", "recorded")[("my app", "main", "d", "sys")]
        == 3
    )


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    directory = tmp_path_factory.mktemp("text")
    return record(directory / "a.data", build_situations(directory), "threads", mode="fp")


@pytest.mark.parametrize(
    "options",
    [
        "--header --show-task-events --show-mmap-events",
        "-F +pid,+misc --ns",
        "-F comm,tid,period,event,ip,sym",
        "-F comm,pid,ip,sym,dso",
        "-F ip,sym",
        "-G",
        "-G -F comm,ip,sym",
    ],
)
def test_perf_scripts_field_selections_agree_with_the_recording(recording, tmp_path, options):
    def own_leaves(database):
        rows = "SELECT function, self_samples FROM top_functions WHERE self_samples > 0"
        return {name: n for name, n in query(database, rows) if name in ("spin", "touch_pages")}

    text = run("perf", "script", "--no-inline", "-i", recording, *options.split()).stdout
    database, original = import_text(tmp_path, text), import_recording(recording)
    ((samples, weight),) = event_totals(database).values()
    ((expected_samples, expected_weight),) = event_totals(original).values()
    assert samples == expected_samples and weight in (expected_weight, expected_samples)
    assert own_leaves(database) == own_leaves(original) != {}
    assert query(database, "SELECT * FROM warning") == []
