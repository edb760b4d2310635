"""`stackview annotate`, against perf script, objdump, addr2line and the source itself."""

import collections
import os
import re
import shutil
import sqlite3

import pytest
from annotations import annotation, instructions_of, objdump, sample_addresses, sample_everywhere
from harness import PROGRAMS, compile_program, import_recording, record, run, stackview

TINY = """\
struct Pair { long left, right; };
__attribute__((noinline)) long pound(struct Pair *pair)
{
\treturn pair->right; /* the hot line */
}
int main(int count, char **words) { return pound((struct Pair *)words) == count; }
"""


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    """A real recording, of a program that is not moved, so that perf's addresses are objdump's."""
    directory = tmp_path_factory.mktemp("annotate")
    source = shutil.copy(PROGRAMS / "fields.c", directory)
    flags = ["-O2", "-g", "-no-pie", "-fno-pie"]
    program = compile_program("gcc", source, directory / "fields", *flags)
    recording = record(directory / "fields.data", program, 500, rate=4000)
    return program, recording, import_recording(recording)


@pytest.fixture
def tiny(tmp_path):
    def build(*flags, compiler="gcc", text=TINY):
        source = tmp_path / "src" / "tiny.c"
        source.parent.mkdir(exist_ok=True)
        source.write_text(text)
        return source, compile_program(compiler, source, tmp_path / "tiny", "-O2", "-g", *flags)

    return build


def source_lines(program, *options):
    listing = annotation(sample_everywhere(program, "^pound$", "x86_64", *options), "pound")
    return {line["line"]: line["text"] for line in listing["lines"]}, listing["notices"]


def test_samples_are_those_of_perf_script(fields):
    program, recording, database = fields
    script = run("perf", "script", "-i", recording, "-G", "-F", "ip").stdout
    expected = collections.Counter(int(word, 16) for word in script.split())
    checked = 0
    for name, code in objdump(program).items():
        wanted = {at: expected[at] for at in code if expected[at]}
        if wanted and re.match("pound_|main$", name):
            listed = instructions_of(annotation(database, name.split(".")[0]))
            counts = {at: each["self"]["samples"] for at, each in listed.items()}
            assert {at: count for at, count in counts.items() if count} == wanted
            checked += sum(wanted.values())
    assert checked > 0.5 * sum(expected.values())


def numbers_and_registers(text):
    text = re.sub(r"<.*|#? *// .*|# .*", "", text).split(None, 1)[1:] or [""]
    return re.findall(r"\b(?:r[a-z0-9]{1,3}|e[a-z]{2}|[xw]\d+|xmm\d+)\b", text[0])


@pytest.mark.parametrize(
    "architecture, syntax", [("x86_64", "att"), ("x86_64", "intel"), ("aarch64", "att")]
)
def test_instructions_are_those_of_objdump(fields, tmp_path, architecture, syntax):
    program = fields[0]
    if architecture == "aarch64":
        compiler = "aarch64-linux-gnu-gcc"
        program = compile_program(compiler, PROGRAMS / "fields.c", tmp_path / "arm", "-O2", "-g")
    database = sample_everywhere(program, "^main$", architecture)
    expected = objdump(program, architecture, *(["-Mintel"] if syntax == "intel" else []))["main"]
    listed = instructions_of(annotation(database, "main", "--syntax", syntax))
    assert len(listed) > 60 and list(listed) == list(expected)[: len(listed)]
    assert all(re.search("nop|xchg|udf", expected[at]) for at in set(expected) - set(listed))
    for at, instruction in listed.items():
        if "nop" in instruction["text"]:
            continue
        assert instruction["text"].split()[0][:3] == expected[at].split()[0][:3]
        assert numbers_and_registers(instruction["text"]) == numbers_and_registers(expected[at])
        if call := re.fullmatch(r"(?:call|bl)\s+([0-9a-f]+) <([\w@]+)>", expected[at]):
            assert (int(instruction["target"], 16), instruction["target_name"]) == (
                int(call[1], 16),
                call[2],
            )


def test_inline_chains_are_those_of_addr2line(fields):
    program, _, database = fields
    listed = instructions_of(annotation(database, "pound_list"))
    output = run("addr2line", "-afie", program, *map(hex, listed)).stdout
    for entry in output.split("0x")[1:]:
        address, *rest = entry.splitlines()
        lines = [int(re.search(r":(\d+)", place)[1]) for place in rest[1::2]]
        frames = listed[int(address, 16)]["frames"]
        assert [(frame["function"], frame["line"]) for frame in frames] == list(
            zip(rest[::2], lines)
        )
    assert any(len(each["frames"]) == 2 for each in listed.values())


def test_an_inlined_function_has_its_own_lines_and_instructions(fields):
    database = sample_everywhere(fields[0], "pound_list")
    whole = instructions_of(annotation(database, "pound_list"))
    listing = annotation(database, "height")
    inside = [at for at, each in whole.items() if each["frames"][0]["function"] == "height"]
    assert list(instructions_of(listing)) == inside
    assert listing["self"]["samples"] == len(inside)
    source = (PROGRAMS / "fields.c").read_text().splitlines()
    assert [line["text"] for line in listing["lines"]] == source[listing["lines"][0]["line"] - 1 :][
        :4
    ]
    assert "static inline long height" in listing["lines"][0]["text"]
    text = stackview("annotate", database, "height").stdout
    assert "Inlined into pound_list: 100.0%" in text
    assert re.search(r"# inlined: height fields.c:\d+ < pound_list fields.c:\d+", text)


def test_calls_carry_their_callees_samples_under_the_filters(fields):
    database = fields[2]

    def at_call(*options):
        listed = instructions_of(annotation(database, "main", *options)).values()
        return sum(
            each["calls"]["samples"] for each in listed if each.get("target_name") == "pound_list"
        )

    assert at_call() == annotation(database, "pound_list")["self"]["samples"] > 0
    assert at_call("--drop", "pound_list") == 0
    halves = [annotation(database, "main", "--time", span) for span in ("0-0.03", "0.03-100")]
    whole = annotation(database, "main")
    assert sum(half["calls"]["samples"] for half in halves) == whole["calls"]["samples"]


def test_text_has_source_types_and_arrows(fields):
    text = stackview(
        "annotate", sample_everywhere(fields[0], "pound_parameter"), "pound_parameter"
    ).stdout
    assert re.search(
        r"buf->data1 \+= turn;.*\n.*┌→ .*0x18\(%rdi\).*# data-type: Buf \+0x18 \(data1\)", text
    )
    assert re.search(r"└↑ +jne ", text)


def test_the_database_alone_is_enough(tiny):
    source, program = tiny()
    database = sample_everywhere(program, "pound")
    commands = [("annotate", database, "pound"), ("report", database, "--view", "types")]
    before = [stackview(*command).stdout for command in commands]
    assert "the hot line" in before[0] and "Pair +0x8 (right)" in before[0]
    for path in source, program, database.with_suffix(".data"):
        path.unlink()
    assert [stackview(*command).stdout for command in commands] == before


def test_source_and_code_can_be_left_out(tiny):
    _, program = tiny()
    lines, notices = source_lines(program, "--no-source")
    assert set(lines.values()) == {None} and "no source text" in notices[0]
    database = sample_everywhere(program, "^pound$", "x86_64", "--no-code")
    listing = annotation(database, "pound")
    assert {each["text"] for each in instructions_of(listing).values()} == {None}
    assert any("the hot line" in line["text"] for line in listing["lines"])
    assert sqlite3.connect(database).execute(
        "SELECT max(length(code)) FROM code_bundle"
    ).fetchone()[0] in (0, None)


def test_moved_source_is_found_by_directory_or_by_mapping(tiny, tmp_path):
    source, program = tiny()
    source.parent.rename(tmp_path / "moved")
    assert source_lines(program)[0][4] is None
    shutil.copytree(tmp_path / "moved", f"{tmp_path}/root{source.parent}")
    for options in (
        ["--source-dir", tmp_path / "moved"],
        ["--source-map", f"{source.parent}={tmp_path}/moved"],
        ["--source-map", f"={tmp_path}/root"],
    ):
        assert source_lines(program, *options) == (
            dict(enumerate(TINY.expandtabs().splitlines()[1:5], 2)),
            [],
        )
    recording = program.with_name("tiny-written.data")
    assert "FROM=TO" in stackview("import", recording, "--source-map", "nothing", status=2).stderr


def test_source_comes_from_debuginfod(tiny, tmp_path, monkeypatch):
    source, program = tiny("-Wl,--build-id=0x" + "5a" * 20)
    served = tmp_path / "server/buildid" / ("5a" * 20) / "source" / source.relative_to("/")
    served.parent.mkdir(parents=True)
    source.rename(served)
    monkeypatch.setenv("DEBUGINFOD_URLS", f"file://{tmp_path}/server")
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
    lines, notices = source_lines(program)
    assert "the hot line" in lines[4] and notices == []


@pytest.mark.parametrize(
    "compiler, words", [("clang", "checksum differs"), ("gcc", "newer than the binary")]
)
def test_changed_source_is_reported(tiny, compiler, words):
    source, program = tiny("-gdwarf-5", compiler=compiler)
    later = program.stat().st_mtime + 10
    os.utime(source, (later, later))
    assert bool(source_lines(program)[1]) == (compiler == "gcc")
    source.write_text("\n" + TINY)
    os.utime(source, (later, later))
    assert words in source_lines(program)[1][0]
    assert words in stackview("info", program.with_name("tiny-written.db")).stdout


@pytest.mark.parametrize("kind", ["secret", "link", "fifo", "binary", "huge"])
def test_only_plain_source_files_are_read(tiny, tmp_path, kind):
    secret = tmp_path / "credentials"
    secret.write_text("password\n" * 9)
    named = secret if kind == "secret" else tmp_path / "named.c"
    _, program = tiny(text=f'#line 1 "{named}"\n{TINY}')
    if kind == "link":
        named.symlink_to(secret)
    elif kind == "fifo":
        os.mkfifo(named)
    elif kind == "binary":
        named.write_text("password\n" * 9 + "\0")
    elif kind == "huge":
        named.write_text("password\n" * (2 << 20))
    assert set(source_lines(program)[0].values()) == {None}


def test_source_text_cannot_drive_the_terminal(tiny):
    _, program = tiny(text=TINY.replace("the hot line", "\x1b]0;title\x07"))
    text = stackview("annotate", sample_everywhere(program, "pound"), "pound").stdout
    assert "\x1b" not in text and r"\x1b]0;title\x07" in text


@pytest.mark.parametrize("matches", [True, False])
def test_rust_sources_come_from_the_toolchain_of_that_commit(tiny, tmp_path, monkeypatch, matches):
    commit = "ab" * 20
    _, program = tiny(text=f'#line 1 "/rustc/{commit}/library/core/src/tiny.rs"\n{TINY}')
    library = tmp_path / "rustup/toolchains/stable/lib/rustlib"
    (library / "src/rust/library/core/src").mkdir(parents=True)
    (library / "src/rust/library/core/src/tiny.rs").write_text(TINY)
    manifest = f'git_commit_hash = "{commit if matches else "cd" * 20}"\n'
    (library / "multirust-channel-manifest.toml").write_text(manifest)
    monkeypatch.setenv("RUSTUP_HOME", str(tmp_path / "rustup"))
    assert (source_lines(program)[0][4] is not None) == matches


def test_cold_functions_keep_an_excerpt_past_the_budget(tiny):
    padding = '__asm__ volatile(".rept 35000; inc %eax; .endr");'
    functions = [f"void big{number}(void) {{ {padding} }}\n" for number in range(3)]
    _, program = tiny(text=TINY + "".join(functions))
    code = objdump(program)
    middles = [list(code[f"big{number}"])[500] for number in range(3)]
    recording = sample_addresses(program, middles + [min(code["pound"])] * 1000)
    excerpt = annotation(import_recording(recording), "big2")
    assert not excerpt["copies"][0]["complete"] and "--all-code" in excerpt["notices"][0]
    assert list(instructions_of(excerpt)) == list(code["big2"])[495:503]
    assert [line["self"]["samples"] for line in excerpt["lines"] if "big2" in line["text"]] == [1]
    whole = annotation(import_recording(recording, "--all-code"), "big2", "--show", "source")
    assert whole["notices"] == []


def test_damaged_rows_are_refused(tiny):
    database = sample_everywhere(tiny()[1], "pound")
    with sqlite3.connect(database) as connection:
        connection.execute("UPDATE code_bundle SET map = substr(map, 1, 9)")
    assert "damaged" in stackview("annotate", database, "pound", status=1).stderr


def test_an_inlined_function_does_not_claim_the_rest_of_an_excerpt(tiny):
    inner = 'static inline void inner(void) { __asm__ volatile("dec %eax"); }\n'
    outer = 'void outer(void) { inner(); __asm__ volatile(".rept 40000; bt $1, %r8; .endr"); }\n'
    _, program = tiny(text=TINY + inner + outer)
    code = objdump(program)
    first, second = list(code["outer"])[:2]
    database = import_recording(
        sample_addresses(program, [first, second] + [min(code["pound"])] * 1000)
    )
    assert not annotation(database, "outer")["copies"][0]["complete"]
    assert list(instructions_of(annotation(database, "inner"))) == [first]
