"""Each export, read back by the tool that it is for."""

import collections
import importlib.util
import json
import os
import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
from harness import folded, import_recording, npm_file, record, run, stackview, unavailable
from sample_programs import sample_program, source_line

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "</script><script>document.documentElement.remove()</script>",
    "a & b ]]> \"c\" 'd' \\",
    "semi;colon",
]
STACKS = {("main", "parse", "lex"): 5, ("main", "parse"): 2, ("main", "emit", "parse"): 3}
STACKS |= {("main", name): 10 for name in HOSTILE}


def consumer(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or unavailable(f"{names[0]} is not installed")


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """STACKS as `perf script` text, each sample weighing 1,000."""
    path = tmp_path_factory.mktemp("known") / "known.txt"
    samples = [stack for stack, count in STACKS.items() for _ in range(count)]
    with open(path, "w") as text:
        for number, stack in enumerate(samples):
            print(f"app 7 1.{number:06}: 1000 cycles:", file=text)
            for name in reversed(stack):
                print(f"\t{len(name):x}0 {name} (/bin/app)", file=text)
            print(file=text)
    return import_recording(path)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    recording = tmp_path_factory.mktemp("recorded") / "perf.data"
    return import_recording(record(recording, sample_program("c"), "0.2"))


def export(profile, output, *options):
    stackview("export", profile, "-o", output, *options)
    return output


def test_folded_lines_are_sorted_and_weighted(known):
    lines = stackview("export", known, "--format", "folded").stdout.splitlines()
    assert lines == [
        f"app;{';'.join(name.replace(';', ':') for name in stack)} {1000 * count}"
        for stack, count in sorted(STACKS.items())
    ]


def test_folded_text_survives_a_round_trip(tmp_path):
    text = "a 0.25\na;b 2\na;b;a 1.125\nc d;e 7\n"
    (tmp_path / "in.folded").write_text(text)
    assert stackview("export", tmp_path / "in.folded", "--group", "none").stdout == text


def test_marks_tell_inlined_frames(recorded):
    marked = folded(recorded, "--marks")
    names = {name for stack in marked for name in stack}
    assert {"find_word", "hash_word_[i]"} <= names and "hash_word" not in names
    unmarked = collections.Counter()
    for stack, count in marked.items():
        unmarked[tuple(re.sub(r"(_\[[ikjr]\])+$", "", name) for name in stack)] += count
    assert unmarked == folded(recorded)


def test_output_never_replaces_the_input_or_an_existing_file(known, tmp_path):
    before = known.read_bytes()
    (tmp_path / "link").symlink_to(known)
    for output in (known, tmp_path / "link"):
        done = stackview("export", known, "-o", output, "--force", status=1)
        assert "is the profile being exported" in done.stderr
    assert known.read_bytes() == before
    kept = tmp_path / "kept"
    kept.write_text("mine")
    assert "--force" in stackview("export", known, "-o", kept, status=1).stderr
    stackview("export", known, "-o", kept, "--force", "--event", "absent", status=None)
    assert kept.read_text() == "mine"
    assert sorted(os.listdir(tmp_path)) == ["kept", "link"]
    stackview("export", known, "--format", "svg", "--marks", status=2)
    stackview("export", known, "-o", "/dev/full", status=1)


def pprof(*arguments):
    return run(consumer("go"), "tool", "pprof", *arguments).stdout


def pprof_stacks(path):
    counts = collections.Counter()
    for trace in pprof("-traces", "-sample_index=samples", path).split("-----------+")[1:-1]:
        frames = re.findall(r"^ *(\d*)   (\S.*?)(?: \(inline\))?$", trace, re.M)
        frames = frames[next(at for at, frame in enumerate(frames) if frame[0]) :]
        counts[tuple(name for _, name in reversed(frames))] += int(frames[0][0])
    return counts


def test_pprof_holds_the_known_stacks(known, tmp_path):
    assert pprof_stacks(export(known, tmp_path / "all.pb.gz")) == STACKS
    hidden = export(known, tmp_path / "shaped.pb.gz", "--focus", "^parse$", "--hide", "^lex$")
    assert pprof_stacks(hidden) == {("parse",): 10}


def test_pprof_keeps_the_rows_of_folded_libraries(recorded, tmp_path):
    options = ["--library", "fold", "--not-mine", "."]
    output = export(recorded, tmp_path / "out.pb.gz", *options)
    assert pprof_stacks(output) == folded(recorded, "--group", "none", *options)


def test_pprof_has_inline_chains_lines_build_ids_and_threads(recorded, tmp_path):
    output = export(recorded, tmp_path / "out", "--format", "pprof")
    assert pprof_stacks(output) == folded(recorded, "--group", "none")
    raw = pprof("-raw", output)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", sample_program("c")).stdout)[1]
    assert re.search(rf"Mappings\n\d+: \S+ \S+/words {build_id} \[FN\]\[FL\]\[LN\]\[IN\]", raw)
    call = source_line("words.c", "slot = hash_word")
    assert re.search(rf"M=\d+ hash_word \S+words.c:\d+.*\n +find_word \S+words.c:{call}\b", raw)
    assert "thread:[words]" in raw and "cpu/nanoseconds" in raw


def test_speedscope_holds_the_known_stacks(known, tmp_path):
    document = json.loads(export(known, tmp_path / "out.json", "--group", "none").read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    (profile,) = document["profiles"]
    stacks = [tuple(names[frame] for frame in sample) for sample in profile["samples"]]
    assert dict(zip(stacks, profile["weights"])) == {s: 1000 * n for s, n in STACKS.items()}
    assert profile["endValue"] == 1000 * sum(STACKS.values())
    dropped = export(known, tmp_path / "dropped.json", "--drop", "^emit$")
    assert '"name":"emit"' not in dropped.read_text()


def test_speedscope_follows_its_schema(recorded, tmp_path):
    schema = npm_file("speedscope/dist/release/file-format-schema.json")
    document = json.loads(export(recorded, tmp_path / "out.json").read_text())
    if not importlib.util.find_spec("jsonschema"):
        unavailable("Python's jsonschema is not installed")
    importlib.import_module("jsonschema").validate(document, json.loads(schema.read_text()))


def boxes(root):
    """The width of each drawn frame, by its tooltip."""
    frames = root.find(f"{SVG}g[@id='frames']")
    return {box[0].text: float(box[1].get("width")) for box in frames}


def test_svg_is_a_picture_without_its_script(known, tmp_path):
    root = ElementTree.parse(export(known, tmp_path / "out.svg")).getroot()
    widths = boxes(root)
    whole = widths["all (40 samples, 100.00%)"]
    assert widths["lex (5 samples, 12.50%)"] == whole / 8
    assert [widths[f"{name} (10 samples, 25.00%)"] for name in HOSTILE] == [whole / 4] * 3
    assert len(root.findall(f".//{SVG}script")) == 1


def test_svg_zooms_and_searches_in_a_browser(known, tmp_path):
    browser = consumer("chromium", "chromium-browser", "google-chrome")
    page = export(known, tmp_path / "out.svg")
    user = """<script>
      const box = document.getElementById("search");
      box.value = "parse|lex|colon";
      box.dispatchEvent(new Event("input"));
      [...document.querySelectorAll("#frames g")]
        .find((frame) => frame.firstChild.textContent.startsWith("parse (7"))
        .dispatchEvent(new Event("click"));
    </script></svg>"""
    page.write_text(page.read_text().removesuffix("</svg>\n") + user)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += [f"--user-data-dir={tmp_path / 'browser'}", "--dump-dom"]
    root = ElementTree.fromstring(run(browser, *options, page.as_uri()).stdout)
    assert root.find(f"{SVG}text[@id='matched']").text == "matched: 50.00%"
    widths = boxes(root)
    assert len(widths) == 5
    whole = widths["parse (7 samples, 17.50%)"]
    assert widths["all (40 samples, 100.00%)"] == whole
    assert widths["lex (5 samples, 12.50%)"] == pytest.approx(whole * 5 / 7)
