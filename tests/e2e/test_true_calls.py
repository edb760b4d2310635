"""Repairs where the code leaves a choice, and sound stacks that must raise no alarm."""

import re

import pytest
from harness import PROGRAMS, compile_program, folded, import_recording, record, stackview_json
from perf_writer import USER, Recording
from test_verify_written import BASE, COMPILERS, PID, Program

MISSING = "[missing caller]"
INDIRECT_CALL = {"x86_64": "call   *", "aarch64": "blr"}
FLAGS = ["-O2", "-g", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer", "-fPIE", "-pie"]
FLAGS += ["-Wl,-z,separate-code"]  # no code in page 0, as in any program of real size


class Pointers(Program):
    def through(self, *functions):
        """A chain of calls from main, and the last function's call through a pointer."""
        pointer = self.after(functions[-1], INDIRECT_CALL[self.architecture])
        return [*self.called(*functions), pointer]

    def body(self, function):
        return self.after(function, "<leaf>")

    def write(self, directory, stacks, unwound=False, event="cycles:u"):
        """`unwound` writes chains as perf inject and simpleperf do, with addresses in the calls."""
        back = {"x86_64": 1, "aarch64": 4}[self.architecture] if unwound else 0
        recording = Recording(architecture=self.architecture)
        written = recording.event(event, chain=True)
        recording.comm(PID, "pointers")
        recording.map_binary(PID, self.path, base=BASE)
        for *callers, sampled in stacks:
            chain = [BASE + sampled, *(BASE + address - back for address in reversed(callers))]
            recording.sample(written, PID, chain[0], chain=[USER, *chain])
        recording.write(directory / "written.data")
        return import_recording(directory / "written.data", "--binary", self.path)


@pytest.fixture(scope="module", params=COMPILERS)
def code(request, tmp_path_factory):
    output = tmp_path_factory.mktemp(request.param) / "pointers"
    source = PROGRAMS / "pointers.c"
    return Pointers(
        request.param, compile_program(COMPILERS[request.param], source, output, *FLAGS)
    )


def stacks_of(database, *options):
    return {" ".join(stack[2:]) for stack in folded(database, *options)}


def findings(file, *kinds):
    found = stackview_json("check", file, "--json", "--limit", 1000)["findings"]
    return [finding for finding in found if finding["kind"] in kinds]


def explanation(database, kind):
    (finding,) = findings(database, kind)
    return finding["explanation"]


def test_of_two_entrances_the_code_names_neither(code, tmp_path):
    database = code.write(tmp_path, [[*code.through("call_hook"), code.body("shared")]])
    assert stacks_of(database) == {f"call_hook {MISSING} shared"}
    assert "other samples" not in explanation(database, "tail-call")


@pytest.mark.parametrize("seen", [["first"], ["second"], ["first", "second"]])
def test_other_samples_name_the_entrance(code, seen, tmp_path):
    leaves = [code.body("shared"), *map(code.start, seen)]
    database = code.write(tmp_path, [[*code.through("call_hook"), at] for at in leaves], True)
    between = seen[0] if len(seen) == 1 else MISSING
    expected = {f"call_hook {between} shared", *(f"call_hook {name}" for name in seen)}
    assert stacks_of(database) == expected
    assert "rests on other samples" in explanation(database, "tail-call")


def test_a_passed_function_outweighs_other_samples(code, tmp_path):
    callers = code.through("pass_second", "pass_on", "call_argument")
    stacks = [[*callers, code.body("shared")], [callers[-1], code.start("first")]]
    database = code.write(tmp_path, stacks, True)
    assert "pass_second pass_on call_argument second shared" in stacks_of(database)
    assert "passes down" in explanation(database, "tail-call")


def test_a_passed_table_names_the_method(code, tmp_path):
    passers = ["pass_outer", "pass_inner"]
    stacks = [[*code.through(name, "call_method"), code.body("inner")] for name in passers]
    assert stacks_of(code.write(tmp_path, stacks)) == {
        "pass_outer call_method outer inner",
        "pass_inner call_method inner",
    }


def test_a_pointed_function_is_doubted_only_beside_a_rival(code, tmp_path):
    inner, outer = (
        [*code.through("call_hook"), at] for at in (code.body("inner"), code.start("outer"))
    )
    assert stacks_of(code.write(tmp_path, [inner], True)) == {"call_hook inner"}
    assert f"call_hook {MISSING} inner" in stacks_of(code.write(tmp_path, [inner, outer], True))


@pytest.mark.parametrize(
    "seen, between",
    [
        ([], MISSING),
        (["by_name"], "by_name"),
        (["inner"], MISSING),
        (["by_name", "inner"], MISSING),
    ],
)
def test_a_jump_through_a_pointer_rivals_a_way_by_name(code, seen, between, tmp_path):
    leaves = [code.start("leaf"), *map(code.body, seen)]
    database = code.write(tmp_path, [[*code.called("choose"), at] for at in leaves])
    assert f"choose {between} leaf" in stacks_of(database)


def test_no_way_leads_through_an_unseen_function_that_never_returns(code, tmp_path):
    database = code.write(tmp_path, [[*code.called("guarded"), code.start("report")]])
    assert stacks_of(database) == {f"guarded {MISSING} report"}


def test_a_gap_among_inlined_functions_goes_with_them(code, tmp_path):
    database = code.write(tmp_path, [[*code.called("both"), code.start("leaf")]])
    assert stacks_of(database) == {f"both {MISSING} leaf"}
    assert stacks_of(database, "--inline", "off") == {"both leaf"}


def test_chains_of_call_addresses_keep_every_caller_and_gain_none(code, tmp_path):
    whole = [*code.called("both"), code.after("both", "<leaf>"), code.start("leaf")]
    database = code.write(tmp_path, [whole, whole[1:]], True)
    assert {stack[1:] for stack in folded(database)} == {
        ("main", "both", "left", "leaf"),
        ("[truncated]", "both", "left", "leaf"),
    }
    assert not findings(database, "skid", "impossible", "skipped-caller")
    assert "the tool that unwound" in explanation(database, "truncated")


@pytest.mark.parametrize(
    "event, kind, advice",
    [
        ("cycles:Pu", "skid", "record cycles:u in place of cycles:Pu"),
        ("instructions:pp", "skid", "record instructions in place of instructions:pp"),
        ("cycles:u", "impossible", None),
        ("cpu-clock:ppp", "impossible", None),
    ],
)
def test_skid_is_blamed_only_on_a_precise_event(code, event, kind, advice, tmp_path):
    stack = [*code.called("pass_second", "pass_on"), code.after("pass_second", "<pass_on>")]
    text = explanation(code.write(tmp_path, [stack], True, event), kind)
    assert advice in text if advice else not re.search("skid|:p", text)


def build(directory, compiler, name, text, *flags):
    source = directory / name
    source.write_text(text)
    return compile_program(compiler, source, source.with_suffix(""), "-O2", *flags)


def recorded(program, *arguments, **options):
    data = record(program.with_suffix(".data"), program, *arguments, rate=10_000, **options)
    return import_recording(data)


WRAPPED = """
#include <stdlib.h>
static long wrapper(const char *text) { return strtol(text, NULL, 10); }
long (*volatile convert)(const char *) = wrapper;
int main(void)
{
    for (int round = 0; round < 2000000; round++)
        convert("1234567890123456");
}
"""


@pytest.mark.parametrize("flags", [[], ["-fno-plt"], ["-fno-pie", "-no-pie"]], ids=str)
def test_a_wrapper_of_another_module_s_function_is_put_back(flags, tmp_path):
    stacks = folded(recorded(build(tmp_path, "gcc", "wrapped.c", WRAPPED, *flags)))
    below = [stack[stack.index("main") + 1 :] for stack in stacks if "main" in stack]
    assert {frames[0] for frames in below if "strto" in "".join(frames)} == {"wrapper"}


VERSIONS = """
volatile unsigned sink;
__attribute__((noipa)) static void spin(void) { for (int at = 0; at < 50000000; at++) sink++; }
__attribute__((symver("wait_for@OLD"), noipa)) void older(void) { sink = 1; }
__attribute__((symver("wait_for@@NEW"), noipa)) void newer(void) { spin(); }
"""


@pytest.mark.parametrize("order", [1, -1])
def test_either_version_of_a_symbol_may_be_the_one_called(order, tmp_path):
    (tmp_path / "versions").write_text("OLD { }; NEW { global: wait_for; local: *; } OLD;")
    lines = VERSIONS.strip().splitlines()
    text = "\n".join(lines[:2] + lines[2:][::order])
    flags = [
        "-shared",
        "-fPIC",
        "-fno-toplevel-reorder",
        f"-Wl,--version-script={tmp_path}/versions",
    ]
    library = build(tmp_path, "gcc", "library.c", text, *flags)
    user = "void wait_for(void); int main(void) { wait_for(); return 0; }"
    database = recorded(build(tmp_path, "gcc", "user.c", user, library))
    assert not findings(database, "impossible")
    assert folded(database).most_common(1)[0][0][-3] == "main"


WEAK = """
volatile unsigned sink;
__attribute__((noinline)) void plums(void) { for (int at = 0; at < 50000000; at++) sink++; }
void damsons(void) __attribute__((weak, alias("plums")));
int main(void) { damsons(); return 0; }
"""


def test_a_weak_alias_is_not_folded_code(tmp_path):
    database = recorded(build(tmp_path, "gcc", "weak.c", WEAK))
    assert folded(database).most_common(1)[0][0][-1] == "plums"
    assert not findings(database, "folded")


BLOCKS = """
volatile unsigned sink;
__attribute__((noinline)) void last(void) { for (int at = 0; at < 20; at++) sink++; }
__attribute__((noinline)) void pieces(unsigned n)
{
    switch (n % 5) {
    case 0: for (unsigned at = 0; at < n % 64; at++) sink += at; break;
    case 1: sink ^= n; break;
    case 2: last(); break;
    case 3: sink *= n; break;
    case 4: sink -= n; break;
    }
}
int main(void) { for (unsigned n = 0; n < 5000000; n++) pieces(n); }
"""


@pytest.mark.parametrize("flags", [["-g"], []], ids=str)
def test_clang_s_basic_block_sections_are_one_function(flags, tmp_path):
    program = build(tmp_path, "clang", "blocks.c", BLOCKS, "-fbasic-block-sections=all", *flags)
    database = recorded(program)
    below = {stack[stack.index("main") :] for stack in folded(database) if "main" in stack}
    assert below - {("main",)} == {("main", "pieces"), ("main", "pieces", "last")}
    assert not findings(database, "impossible")


THROWS = """
volatile int sink;
struct Guard { ~Guard() { sink++; } };
[[gnu::noipa]] void thrower(int n) { throw n; }
[[gnu::noipa]] void middle(int n) { Guard guard; thrower(n); sink++; }
[[gnu::noipa]] void again(int n) { try { middle(n); } catch (...) { sink++; throw; } }
int main() { for (int n = 0; n < 50000; n++) try { again(n); } catch (int) { sink++; } }
"""


def test_an_exception_in_flight_raises_no_alarm(tmp_path):
    database = recorded(build(tmp_path, "g++", "throws.cpp", THROWS, "-fno-omit-frame-pointer"))
    assert not findings(database, "skid", "impossible")
    assert not [stack for stack in stacks_of(database) if "main middle" in stack]


RUST = """
#[inline(never)]
fn inner(n: u64) -> u64 { (0..n).fold(0, |sum, at| std::hint::black_box(sum ^ at)) }
#[inline(never)]
fn outer(n: u64) -> u64 { inner(n + 1) }
fn main() { std::hint::black_box(outer(std::hint::black_box(50_000_000))); }
"""


def test_advice_fits_the_language(code, tmp_path):
    database = code.write(tmp_path, [[*code.called("choose"), code.body("by_name")]])
    assert "-fno-optimize-sibling-calls" in explanation(database, "tail-call")
    database = code.write(tmp_path, [[code.body("by_name")]])
    text = explanation(database, "truncated")
    assert "-fno-omit-frame-pointer" in text and "rustc" not in text


def test_rust_gets_no_advice_for_c(tmp_path):
    (tmp_path / "jumps.rs").write_text(RUST)
    program = compile_program("rustc", tmp_path / "jumps.rs", tmp_path / "jumps", "-O")
    texts = [each["explanation"] for each in findings(recorded(program), "tail-call")]
    ours = [text for text in texts if "outer" in text]
    assert ours and not any("-fno-" in text for text in ours)
