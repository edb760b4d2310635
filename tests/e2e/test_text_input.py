"""The output of `perf script` and folded stacks."""

import gzip

import pytest
from harness import folded, import_recording, record, run, stackview, stackview_json
from inputs import build_situations, event_totals, query
from perf_writer import USER, Recording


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


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-G",
        "-F +pid,+misc",
        "-F comm,tid,period,event,ip",
        "-F comm,tid,ip",
        "-G -F comm,tid,ip",
        "-F comm,time,event,ip",
        "-F comm,event,ip",
        "-F comm,ip",
    ],
)
def test_thread_names_that_look_like_other_fields(tmp_path, options):
    names = ["plain", "a 1 2.5: x", "7 1.000000:", "1,5: z", "a 1 ev: b", "w:", "# hi", "|pipe"]
    names += ["ABI:2", "PERF_RECORD_X", "a [003]", "a 12/13", "a 1 U", "42", "cafe f (/p)"]
    recording = Recording()
    event = recording.event(chain=True)
    for pid, name in enumerate(names, 100):
        recording.comm(pid, name)
        recording.sample(event, pid, 0x1000, chain=[USER, 0x1000, 0x2000])
    recording.write(tmp_path / "a.data")
    text = run("perf", "script", "-i", tmp_path / "a.data", *options.split()).stdout
    database = import_text(tmp_path, text)
    assert sorted(query(database, "SELECT thread FROM samples_over_time")) == sorted(zip(names))
    assert query(database, "SELECT * FROM warning") == []


def test_counts_below_one_are_samples(tmp_path):
    summary = stackview("info", "-", input="a;b 0.12\na;c 0.25\n", cwd=tmp_path).stderr
    assert "0.37 samples" in summary and "no samples" not in summary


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
