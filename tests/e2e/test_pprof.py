"""pprof profiles as input: Go's own, our export, and written ones."""

import collections
import gzip
import re

import pytest
from harness import PROGRAMS, folded, import_recording, record, run, stackview, stackview_json
from pprof_writer import Pprof, example, field, message
from sample_programs import sample_program


def saved(tmp_path, contents):
    path = tmp_path / "profile.pb"
    path.write_bytes(contents)
    return path


def flat(path, *options):
    """Self and total weight by function."""
    every_row = ["--view", "flat", "--format", "json", "--min-percent", "0"]
    rows = stackview_json("report", path, *every_row, *options)["rows"]
    return {row["name"]: (row["self"]["weight"], row["total"]["weight"]) for row in rows}


@pytest.fixture(scope="module")
def go_profiles(tmp_path_factory):
    directory = tmp_path_factory.mktemp("go")
    run("go", "build", "-o", directory / "profiled", PROGRAMS / "profiled.go")
    run(directory / "profiled", cwd=directory)
    return directory


def pprof_top(path, unit, *options):
    top = run("go", "tool", "pprof", "-top", "-nodefraction=0", f"-unit={unit}", *options, path)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (\S+)", top.stdout, re.M)
    assert rows
    return {name: (int(own), int(total)) for own, total, name in rows}


@pytest.mark.parametrize(
    "name, event, unit",
    [
        ("cpu", None, "ns"),
        ("cpu", "samples", "count"),
        ("heap", None, "B"),
        ("heap", "alloc_objects", "count"),
        ("heap", "inuse_objects", "count"),
        ("allocs", None, "B"),
        ("block", None, "ns"),
        ("goroutine", None, "count"),
    ],
)
def test_go_profiles_have_pprofs_flat_and_cumulative_values(go_profiles, name, event, unit):
    path = go_profiles / f"{name}.pb.gz"
    expected = pprof_top(path, unit, *([f"-sample_index={event}"] if event else []))
    assert flat(path, "--names", "raw", *(["--event", event] if event else [])) == expected


def test_go_labels_filter_as_in_pprof(go_profiles):
    path = go_profiles / "cpu.pb.gz"
    expected = pprof_top(path, "ns", "-tagfocus=tenant=blue")
    assert flat(path, "--names", "raw", "--tag", "tenant=blue") == expected
    assert "main.fib" in expected and "main.encode" not in expected


def tree(path, *options):
    """Weights by folded stack."""
    counts = collections.Counter()
    for line in stackview("export", path, *options).stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        counts[stack] += float(weight)
    return counts


@pytest.mark.parametrize("language", ["c", "cpp", "rust"])
def test_our_export_reads_back_with_the_same_tree(language, tmp_path):
    original = import_recording(record(tmp_path / "perf.data", sample_program(language), "0.2"))
    for names in ("short", "raw"):
        copy = tmp_path / f"{names}.pb.gz"
        stackview("export", original, "-o", copy, "--names", names)
        for options in (["--group", "thread"], ["--weight", "samples"]):
            options += ["--names", names]
            assert tree(copy, *options) == tree(original, *options)
    recorded = ["--stacks", "recorded", "--marks"]
    stackview("export", original, "-o", tmp_path / "recorded.pprof", "--stacks", "recorded")
    assert tree(tmp_path / "recorded.pprof", *recorded) == tree(original, *recorded)


def test_fractional_counts_read_back(tmp_path):
    (tmp_path / "in.folded").write_text("a 0.25\na;b 2\n")
    stackview("export", tmp_path / "in.folded", "-o", tmp_path / "out.pb.gz")
    assert stackview("export", tmp_path / "out.pb.gz").stdout == "a 0.25\na;b 2\n"


def test_types_become_columns_with_units_and_labels_become_tags(tmp_path):
    path = saved(tmp_path, example().contents())
    assert flat(path)["main"] == (0, 20_000_000)
    assert tree(path, "--event", "space", "--marks", "--group-by", "tenant") == {
        "tenant=red;main;parse;grow_[i]": 3000000,
        "tenant=blue;main": 1000000,
    }
    assert tree(path, "--event", "objects", "--tag", "size>16") == {"main": 1}
    assert re.search(
        r"75.0% +0.0% +3.0 MB +parse", stackview("report", path, "--event=space").stdout
    )
    columns = stackview("report", path, "--columns", "all").stdout
    assert re.search(r"20.0 ms +100.0% +4.0 MB +main", columns)
    lines = stackview("report", path, "--view", "lines", "--event", "space").stdout
    assert "a.c:7" in lines
    assert "no times" in stackview("report", path, "--time", "0-1", status=1).stderr


def test_addresses_are_named_by_build_id(tmp_path):
    source = tmp_path / "a.c"
    source.write_text("void leaf(void) {}\nint main(void) { leaf(); }\n")
    program = tmp_path / "debug" / "renamed"
    program.parent.mkdir()
    run("gcc", "-g", "-no-pie", "-Wl,--build-id=0xabcdef0123456789", source, "-o", program)
    symbols = {row[-1]: row for row in map(str.split, run("nm", program).stdout.splitlines())}
    headers = run("readelf", "-lW", program).stdout
    offset, start = re.search(r"LOAD +(\w+) (\w+) .* R E", headers).groups()
    profile = Pprof("samples/count")
    mapping = profile.mapping("/gone/app", "abcdef0123456789", 0x7000000, int(offset, 16))
    leaf, main = [int(symbols[name][0], 16) - int(start, 16) for name in ("leaf", "main")]
    stack = [profile.location(mapping=mapping, address=0x7000000 + at) for at in (leaf, main + 6)]
    profile.sample(stack, 3)
    path = saved(tmp_path, profile.contents())

    assert "/gone/app lacks names" in stackview("import", path, "-o", tmp_path / "a.db").stderr
    stackview("symbolize", tmp_path / "a.db", "-o", tmp_path / "b.db", "--binary", program)
    assert folded(tmp_path / "b.db") == {("main", "leaf"): 3}
    assert folded(import_recording(path, "--debug-dir", program.parent)) == {("main", "leaf"): 3}


def test_a_type_with_negative_values_is_left_out(tmp_path):
    profile = Pprof("alloc_space/bytes", "inuse_space/bytes")
    profile.sample([profile.location("main")], 8, -8)
    done = stackview("export", saved(tmp_path, profile.contents()))
    assert done.stdout == "main 8\n" and "`inuse_space` has negative values" in done.stderr


def refusal(contents, tmp_path):
    output = tmp_path / "refused.db"
    done = stackview("import", "-", "-o", output, input=contents, text=False, status=1)
    assert not output.exists()
    return done.stderr.decode()


def test_a_cut_profile_is_refused(tmp_path):
    whole = example().contents()
    for contents in (whole, gzip.compress(whole)):
        for size in [*range(120, len(contents), 23), len(contents) - 1]:
            assert "cut off" in refusal(contents[:size], tmp_path), size


@pytest.mark.parametrize(
    "extra, cause",
    [
        (field(2, message([99], [1, 1, 1])), "a location is missing"),
        (field(2, message([], [1])), "wrong number of values"),
        (field(2, message([], [1, 1, 1], [message(999)])), "a string is missing"),
        (field(4, message(1, 0, 0, [message(99)])), "a function is missing"),
        (2 * field(5, message(1)), "used twice"),
        (field(2, message([], [-1, -1, -1])), "stackview diff"),
        (2 * field(2, message([], [2**62, 0, 0])), "63 bits"),
        (field(2, message([1] * 16385, [1, 1, 1])), "16,384 frames"),
        (b"\x17", "do not decode"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(extra, cause, tmp_path):
    assert cause in refusal(example().contents() + extra, tmp_path)


def test_an_allocators_text_says_how_to_convert_it(tmp_path):
    text = b"heap profile: 1: 8 [ 1: 8] @ heapprofile\n 1: 8 [ 1: 8] @ 0x401000\n"
    assert "pprof -proto" in refusal(text, tmp_path)
    assert "jeprof" in refusal(b"heap_v2/524288\n  t*: 1: 8 [0: 0]\n@ 0x401000\n", tmp_path)
