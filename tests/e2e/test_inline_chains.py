"""Names, files, lines and inline chains, for each way of compiling, linking and packing them."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
import symbols
from harness import PROGRAMS, compile_program, folded, import_recording, record, run, stackview
from sample_programs import sample_program
from symbols import assert_chains_agree, chains, code_addresses, import_addresses, module

LAYERS, OTHER = PROGRAMS / "layers.c", PROGRAMS / "layers_other.c"


def build(directory, compiler, *flags):
    run(compiler, "-O2", LAYERS, OTHER, "-o", "program", *flags, cwd=directory)
    return directory / "program"


@pytest.mark.parametrize("mode", ["dwarf", "fp"])
@pytest.mark.parametrize("sample", ["c", "cpp", "rust"])
def test_recorded_addresses(tmp_path, sample, mode):
    program = sample_program(sample)
    recording = record(tmp_path / "perf.data", program, "0.08", mode=mode, rate=10000)
    assert assert_chains_agree(import_recording(recording), program) > 0


@pytest.mark.parametrize("sample", ["cpp", "rust"])
def test_addresses_throughout_a_sample(tmp_path, sample):
    program = Path(shutil.copy(sample_program(sample), tmp_path))
    database = import_addresses(program, code_addresses(program))
    assert assert_chains_agree(database, program) > 200


@pytest.mark.parametrize(
    "recipe",
    [
        "gcc -gdwarf-4",
        "gcc -gdwarf-5 -gdwarf64",
        "gcc -g -flto",
        "gcc -g1",
        "gcc -g -gz",
        "gcc -g -gz=zlib-gnu",
        "clang -gdwarf-4",  # no .debug_aranges
        "clang -g -flto=thin -fuse-ld=lld",
        "clang -gline-tables-only",
        "aarch64-linux-gnu-gcc -g",
    ],
)
def test_builds(tmp_path, recipe):
    program = build(tmp_path, *recipe.split())
    architecture = "aarch64" if "aarch64" in recipe else None
    database = import_addresses(program, code_addresses(program), architecture=architecture)
    assert assert_chains_agree(database, program) > 0
    assert {"main", "spin", "step", "scramble"} <= symbols.names(database, "program")
    assert module(database, "program")["symbols"] == symbols.LINES


@pytest.mark.parametrize("recipe", ["gcc", "gcc -fuse-ld=gold", "clang -fuse-ld=lld"])
def test_code_that_the_linker_dropped_lends_no_lines(tmp_path, recipe):
    """Its debug info overlaps real code, which misleads llvm-symbolizer: so the reference is the
    same code in a link that drops nothing."""
    (tmp_path / "whole").mkdir()
    flags = [*recipe.split(), "-g", "-ffunction-sections", "-DWITH_UNUSED_CODE"]
    whole = build(tmp_path / "whole", *flags)
    program = build(tmp_path, *flags, "-Wl,--gc-sections")
    kept, original = symbols.functions(program), symbols.functions(whole)
    assert "dropped" not in kept
    pairs = {
        kept[name][0] + offset: original[name][0] + offset
        for name in ("main", "spin", "other_unit")
        for offset in range(kept[name][1])
    }
    expected = symbols.reference_chains(whole, list(pairs.values()))
    found = chains(import_addresses(program, pairs), "program")
    assert found == {address: expected[there] for address, there in pairs.items()}


def test_incomplete_aranges(tmp_path):
    run("gcc", "-O2", "-g", "-c", OTHER, cwd=tmp_path)
    program = compile_program(
        "clang", LAYERS, tmp_path / "program", "-O2", "-g", tmp_path / "layers_other.o"
    )
    database = import_addresses(program, code_addresses(program))
    assert_chains_agree(database, program)
    assert {"scramble", "count_up"} <= symbols.names(database, "program")


@pytest.mark.parametrize("recipe", ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-5"])
def test_split_dwarf(tmp_path, recipe):
    (tmp_path / "plain").mkdir()
    plain = build(tmp_path / "plain", *recipe.split())
    run(*recipe.split(), "-O2", "-gsplit-dwarf", "-c", LAYERS, OTHER, cwd=tmp_path)
    run(recipe.split()[0], "layers.o", "layers_other.o", "-o", "program", cwd=tmp_path)
    program = tmp_path / "program"
    database = import_addresses(program, code_addresses(program))
    assert assert_chains_agree(database, program, reference=plain) > 0

    (tmp_path / "moved").mkdir()
    for file in [program, *tmp_path.glob("*.dwo")]:
        file.rename(tmp_path / "moved" / file.name)
    program = tmp_path / "moved" / "program"
    database = import_addresses(program, code_addresses(program))
    assert assert_chains_agree(database, program, reference=plain) > 0

    (tmp_path / "moved" / "layers.dwo").unlink()
    os.mkfifo(tmp_path / "layers.dwo")
    database = import_addresses(program, code_addresses(program))
    assert {"main", "outer", "spin"} <= symbols.names(database, "program")
    assert "layers.dwo" in symbols.warnings(database)


@pytest.mark.parametrize(
    "recipe, packer",
    [
        ("gcc -gdwarf-4 -gsplit-dwarf", "dwp"),
        ("clang -gdwarf-4 -gsplit-dwarf", "llvm-dwp"),
        ("clang -gdwarf-5 -gsplit-dwarf", "llvm-dwp"),
        ("clang -gdwarf-4 -gsplit-dwarf=single", None),
        ("clang -gdwarf-5 -gsplit-dwarf=single -gz", None),
    ],
)
def test_split_dwarf_in_a_package_or_in_object_files(tmp_path, recipe, packer):
    compiler, version, *_ = recipe.split()
    (tmp_path / "plain").mkdir()
    plain = build(tmp_path / "plain", compiler, version)
    run(*recipe.split(), "-O2", "-c", LAYERS, OTHER, cwd=tmp_path)
    run(compiler, "layers.o", "layers_other.o", "-o", "program", cwd=tmp_path)
    program = tmp_path / "program"
    if packer:
        run(packer, "-e", "program", "-o", "plain/program.dwp", cwd=tmp_path)
        for file in tmp_path.glob("*.dwo"):
            file.unlink()
    run("objcopy", "--compress-debug-sections", program)
    database = import_addresses(program, code_addresses(program), "--debug-dir", plain.parent)
    assert assert_chains_agree(database, program, reference=plain) > 0
    assert "split" not in symbols.warnings(database)


@pytest.mark.parametrize("flags, is_advised", [(["-g"], False), ([], True)])
def test_a_static_library_is_no_reason_to_build_with_g(tmp_path, flags, is_advised):
    program = build(tmp_path, "gcc", "-static", *flags)
    database = import_addresses(program, code_addresses(program, most=50))
    advice = symbols.module(database, "program")["advice"]
    assert ("build with -g" in advice, "linked in" in advice) == (is_advised, not is_advised)


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]])
def test_dwz(tmp_path, flags):
    program = build(tmp_path, "gcc", "-g")
    original = shutil.copy(program, tmp_path / "original")
    twin = shutil.copy(program, tmp_path / "twin")
    run("dwz", *flags, "-m", "common", "program", twin, cwd=tmp_path)
    run("objcopy", "--compress-debug-sections", program)
    database = import_addresses(program, code_addresses(program))
    assert assert_chains_agree(database, program, reference=original) > 0

    (tmp_path / "common").unlink()
    database = import_addresses(program, code_addresses(program))
    assert "spin" in symbols.names(database, "program")
    assert "needs common" in symbols.warnings(database)


def test_zstd_sections(tmp_path):
    program = build(tmp_path, "gcc", "-g")
    original = shutil.copy(program, tmp_path / "original")
    run("objcopy", "--compress-debug-sections=zstd", program)
    database = import_addresses(program, code_addresses(program))
    assert assert_chains_agree(database, program, reference=original) > 0


@pytest.mark.parametrize("temporary", [".", "missing"])
def test_a_large_section_with_or_without_a_temporary_file(tmp_path, monkeypatch, temporary):
    program = build(tmp_path, "gcc", "-g")
    original = shutil.copy(program, tmp_path / "original")
    strings = tmp_path / "strings"
    run("objcopy", f"--dump-section=.debug_str={strings}", program)
    strings.write_bytes(
        strings.read_bytes() + random.Random(1).randbytes(1 << 20) + bytes(16 << 20)
    )
    run("objcopy", f"--update-section=.debug_str={strings}", program)
    run("objcopy", "--compress-debug-sections", program)
    addresses = code_addresses(program)
    with monkeypatch.context() as patch:
        patch.setenv("TMPDIR", str(tmp_path / temporary))
        patch.setenv("STACKVIEW_CACHE_SIZE", "0")
        database = import_addresses(program, addresses)
    assert assert_chains_agree(database, program, reference=original) > 0


def physical_names(database, program, table):
    found = chains(database, program.name)
    return {name: found[start][-1].name for name, (start, _) in table.items()}


def test_stripped_symbols_lend_no_names(tmp_path):
    program = build(tmp_path, "gcc", "-rdynamic")
    table = symbols.functions(program)
    run("strip", program)
    database = import_addresses(program, [start for start, _ in table.values()])
    found = physical_names(database, program, table)
    assert found == {name: "[unknown]" if name.startswith("outer") else name for name in table}
    assert module(database, "program")["symbols"] == symbols.EXPORTED
    assert "stripped" in symbols.warnings(database)


def test_mini_debug_info(tmp_path):
    program = build(tmp_path, "gcc")
    table = symbols.functions(program)
    run("objcopy", "--only-keep-debug", program, tmp_path / "mini")
    run("xz", "-1", tmp_path / "mini")
    run("objcopy", "-S", "--add-section", f".gnu_debugdata={tmp_path}/mini.xz", program)
    database = import_addresses(program, [start for start, _ in table.values()])
    assert physical_names(database, program, table) == {name: name for name in table}
    assert "MiniDebugInfo" in module(database, "program")["symbol_source"]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_function_is_its_definition(tmp_path, debug):
    """Two static functions of one name have two rows; copies of one function have one."""
    program = build(tmp_path, "gcc", debug)
    listing = run("nm", program).stdout.splitlines()
    outers = [int(line.split()[0], 16) for line in listing if " outer" in line]
    database = import_addresses(program, outers + code_addresses(program))
    rows = symbols.query(
        database, "SELECT name, path FROM function JOIN file ON file.id = function.file"
    )
    files = sorted(Path(path).name for raw, path in rows if raw == "outer")
    assert files == ["layers.c", "layers_other.c"]
    assert [raw for raw, _ in rows].count("step") == (debug == "-g")


@pytest.mark.parametrize(
    "recipe",
    [
        "gcc",
        "gcc -fcf-protection -Wl,-z,ibtplt",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=mold",
        "aarch64-linux-gnu-gcc",
        "aarch64-linux-gnu-gcc -no-pie -mbranch-protection=standard -Wl,-z,force-bti",
    ],
)
def test_plt_stubs(tmp_path, recipe):
    """main's first call to a library is to strtol or atol, as the C library's header picks."""
    program = build(tmp_path, *recipe.split())
    architecture = "aarch64" if "aarch64" in recipe else None
    listing = run("llvm-objdump", "--disassemble-symbols=main", "--no-show-raw-insn", program)
    rows = (line.split() for line in listing.stdout.splitlines())
    calls = (row[2:] for row in rows if row[1:2] in (["callq"], ["bl"]))
    stub = next(int(target, 16) for target, name in calls if not re.fullmatch(r"<\w+>", name))
    database = import_addresses(program, [stub, stub + 4], architecture=architecture)
    (name,) = symbols.names(database, "program")
    assert name.endswith(("strtol@plt", "atol@plt"))


@pytest.mark.parametrize("position", ["-pie", "-no-pie"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_linkers(tmp_path, linker, position):
    program = build(tmp_path, "gcc", "-g", f"-fuse-ld={linker}", position)
    stacks = folded(record(tmp_path / "perf.data", program), "--inline", "off")
    spinning = {stack for stack in stacks if stack[-1] == "spin"}
    assert {(stack[1], *stack[-3:]) for stack in spinning} == {("_start", "main", "outer", "spin")}


@pytest.mark.parametrize("mode", ["dwarf", "fp"])
def test_return_addresses_are_looked_up_inside_the_call(tmp_path, mode):
    source = PROGRAMS / "last_call.c"
    flags = ["-O1", "-g", "-fno-omit-frame-pointer", "-fno-shrink-wrap"]
    program = compile_program("gcc", source, tmp_path / "program", *flags)
    database = import_recording(record(tmp_path / "perf.data", program, mode=mode))
    assert not [stack for stack in folded(database) if "later" in stack]
    lines = source.read_text().splitlines()
    calls = [chain for chain in chains(database, "program").values() if chain[-1].name == "main"]
    assert any("the call */" in lines[chain[0].line - 1] for chain in calls)


def test_long_rust_names(tmp_path):
    flags = ["-O", "-g", "-Csymbol-mangling-version=v0", "-Cprefer-dynamic"]
    program = compile_program("rustc", PROGRAMS / "nested.rs", tmp_path / "program", *flags)
    own = [span for name, span in symbols.functions(program).items() if "6nested" in name]
    database = import_addresses(program, [at for a, size in own for at in range(a, a + size)])
    rows = symbols.query(database, "SELECT coalesce(raw, name), name FROM function")
    assert max(len(raw) for raw, _ in rows) > 1024
    assert not [name for _, name in rows if name.startswith("_R")]
    assert not [name for stack in folded(database) for name in stack if name.startswith("_R")]


def test_closure_is_placed_by_line_tables_alone(tmp_path):
    """Its place is its first line, whichever of its lines were sampled."""
    source = tmp_path / "closure.rs"
    source.write_text(
        """use std::hint::black_box;
        fn main() {
            let work: &dyn Fn(u64) -> u64 = &|value| {
                let first = black_box(value) / black_box(7);
                black_box(first) / black_box(9)
            };
            black_box(black_box(work)(5));
        }"""
    )
    flags = ["-O", "-Cdebuginfo=line-tables-only", "-Cprefer-dynamic"]
    program = compile_program("rustc", source, tmp_path / "program", *flags)
    own = [place for name, place in symbols.functions(program).items() if "7closure4main" in name]
    addresses = [at for start, size in own for at in range(start, start + size)]
    expected = symbols.reference_chains(program, addresses)
    late = [at for at, chain in expected.items() if chain[-1][1:] == (str(source), 5)]
    database = import_addresses(program, late)
    rows = symbols.query(database, "SELECT line FROM function WHERE name LIKE '%{closure%'")
    assert [row["line"] for row in rows] == [3]


def test_jobs_change_nothing_and_no_process_starts(tmp_path):
    program = Path(shutil.copy(sample_program("rust"), tmp_path))
    recording = symbols.write_recording(tmp_path / "a.data", program, code_addresses(program, 500))
    tables = []
    for jobs in (1, 4):
        database = tmp_path / f"{jobs}.db"
        stackview("import", recording, "-o", database, "-j", jobs, env={"PATH": str(tmp_path)})
        tables.append(
            [
                list(map(tuple, symbols.query(database, f"SELECT * FROM {table}")))
                for table in ("function", "frame", "file", "location")
            ]
        )
    assert tables[0] == tables[1]
