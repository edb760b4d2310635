"""Types and fields of memory accesses, against the comments in programs/fields.*."""

import collections
import re

import pytest
from annotations import data_types, objdump, sample_addresses, sample_everywhere
from harness import PROGRAMS, compile_program, import_recording, record, run, stackview
from harness import require_recent_rustc

BUILDS = {
    "gcc": ("gcc", "fields.c"),
    "gcc-fixed": ("gcc", "fields.c", "-no-pie", "-fno-pie", "-gdwarf-4", "-fno-omit-frame-pointer"),
    "clang": ("clang", "fields.c"),
    "clang-split": ("clang", "fields.c", "-gsplit-dwarf"),
    "g++": ("g++", "fields.cpp"),
    "clang++": ("clang++", "fields.cpp"),
    "rustc": ("rustc", "fields.rs"),
    "aarch64-gcc": ("aarch64-linux-gnu-gcc", "fields.c"),
    "aarch64-clang": ("clang", "fields.c", "--target=aarch64-linux-gnu"),
    "aarch64-g++": ("aarch64-linux-gnu-g++", "fields.cpp"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fields")

    def build(name):
        compiler, source, *flags = BUILDS[name]
        if compiler == "rustc":
            require_recent_rustc()
        program = directory / name / "fields"
        if not program.exists():
            program.parent.mkdir(exist_ok=True)
            level = "-Copt-level=2" if compiler == "rustc" else "-O2"
            run(compiler, PROGRAMS / source, "-o", program, level, "-g", *flags, cwd=program.parent)
        return program

    return build


def expectations(source):
    """By line, patterns for what its comment lists."""
    lines = {}
    for number, line in enumerate((PROGRAMS / source).read_text().splitlines(), 1):
        if comment := re.search(r"\S.*// (\S+ \+.*|unknown)$", line):
            lines[number] = [
                re.escape(each).replace(r"\*", ".*") for each in comment[1].split("; ")
            ]
    return lines


def judge(database, source):
    """Counts the samples on the listed lines as right or unknown. None may be wrong."""
    expected, counts = expectations(source), collections.Counter()
    anywhere = [pattern for patterns in expected.values() for pattern in patterns]
    for data_type in data_types(database)["types"]:
        for access in data_type["accesses"]:
            if not re.search("pound_|mislead|height|sold|speed", access["function"]):
                continue
            text = "unknown"
            if data_type["name"]:
                offset = f"{access['offset']:#x}" if access["offset"] else "0"
                text = f"{data_type['name']} +{offset} ({access['field']})".replace(
                    "long int", "long"
                )
            # A compiler may hoist a load to a line of its choosing.
            allowed = expected.get(access["line"], anywhere if data_type["name"] else [])
            is_right = any(re.fullmatch(pattern, text) for pattern in allowed)
            assert is_right or not data_type["name"], (text, access)
            if allowed:
                counts["right" if is_right else "unknown"] += access["charged"]["samples"]
    return counts


@pytest.mark.parametrize("name", BUILDS)
def test_every_access_has_its_field(built, name):
    architecture = "aarch64" if name.startswith("aarch64") else "x86_64"
    database = sample_everywhere(built(name), "pound_|mislead", architecture)
    counts = judge(database, BUILDS[name][1])
    print(name, counts)
    assert counts["right"] >= max(6 * counts["unknown"], 8)


@pytest.mark.parametrize("name", ["gcc", "clang++", "rustc"])
def test_real_samples_have_their_field(built, name):
    program = built(name)
    recording = record(program.with_suffix(".data"), program, 600, mode="none", rate=10000)
    counts = judge(import_recording(recording), BUILDS[name][1])
    print(name, counts)
    # LLVM 19 says that one hot loop's pointer is in the register of its offset.
    is_misled = name == "rustc" and "LLVM version: 19." in run("rustc", "-vV").stdout
    assert counts["right"] >= max((1 if is_misled else 9) * counts["unknown"], 20)


def layout(database, name):
    return next(each for each in data_types(database)["types"] if each["name"] == name)


def test_reordered_fields_are_where_the_program_says(built):
    offsets = dict(line.split() for line in run(built("rustc")).stdout.splitlines())
    particle = layout(sample_everywhere(built("rustc"), "pound_"), "Particle")
    fields = {field["name"]: field["offset"] for field in particle["fields"] if not field["hole"]}
    assert fields == {name: int(offset) for name, offset in offsets.items()}
    assert list(fields) != list(offsets)
    assert all(fields[access["field"]] == access["offset"] for access in particle["accesses"])


def test_layout_has_holes_and_cache_lines(built):
    database = sample_everywhere(built("gcc"), "pound_(parameter|list)")
    rows = [(row["name"], row["offset"], row["size"]) for row in layout(database, "Buf")["fields"]]
    assert rows == [
        ("data0", 0, 24),
        ("data1", 24, 8),
        ("flag", 32, 1),
        (None, 33, 7),
        ("weight", 40, 8),
    ]
    text = stackview("report", database, "--view", "types", "--min-percent", "0").stdout
    assert re.search(
        r"corners .*\n(.* in height .*\n)+ +0x80 +── cache line 2 ──\n.* centre ", text
    )


def test_an_imprecise_sample_counts_for_the_instruction_before_it(built):
    program = built("gcc")
    code = list(objdump(program)["pound_chain"].items())
    loads = [at for at, (_, text) in enumerate(code) if re.search(r"\(%r..\),", text)]
    assert loads == [0, 1, 2]
    addresses = [code[0][0]] + [code[1][0]] * 2 + [code[2][0]] * 4 + [code[3][0]] * 8
    for precise, expected in (True, [1, 2, 4]), (False, [2, 4, 8]):
        database = import_recording(sample_addresses(program, addresses, precise=precise))
        accesses = [access for each in data_types(database)["types"] for access in each["accesses"]]
        charged = {access["field"]: access["charged"]["samples"] for access in accesses}
        assert charged == dict(zip(["next", "shape", "kind"], expected))


def test_the_top_of_a_loop_does_not_blame_what_precedes_it(tmp_path):
    source = tmp_path / "loop.c"
    source.write_text(
        r"""
        struct Once { long start; };
        int main(int count, char **words) {
            struct Once *once = (struct Once *)words;
            long left;
            __asm__ volatile("mov %1, %0\n top: dec %0\n jnz top" : "=r"(left) : "m"(once->start));
            return 0;
        }"""
    )
    program = compile_program("gcc", source, tmp_path / "loop", "-O2", "-g")
    top = min(objdump(program)["top"])
    database = import_recording(sample_addresses(program, [top - 3, top, top], precise=False))
    assert data_types(database)["memory"]["samples"] == 0


def test_a_page_fault_counts_for_the_instruction_itself(tmp_path):
    source = tmp_path / "faults.c"
    source.write_text(
        """
        #include <stdlib.h>
        struct Page { long first, second, rest[510]; };
        int main(void) {
            volatile struct Page *pages = aligned_alloc(4096, 200 * sizeof *pages);
            for (int at = 0; at < 200; at++) {
                pages[at].first = 1;
                pages[at].second = 2;
            }
        }"""
    )
    program = compile_program("gcc", source, tmp_path / "faults", "-O1", "-g")
    options = {"mode": "none", "event": "page-faults:u", "rate": None, "perf": ("-N", "-c", "1")}
    page = layout(import_recording(record(tmp_path / "perf.data", program, **options)), "Page")
    assert [access["field"] for access in page["accesses"]] == ["first"]
