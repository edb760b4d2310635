"""Names as a user sees them: over whole real libraries, and in the sample programs."""

import re
import statistics
from pathlib import Path

import pytest
from harness import SAMPLES, folded, import_recording, record, run, unavailable
from sample_programs import sample_program, source_line, stackview_is_sanitized

LEFTOVER = re.compile(r"_ZN|^_Z|^_R[A-Z]|\$LT\$|\$u7b\$|[0-9a-f]{16}|\.llvm\.")
SERVER = "service/src/server.rs"


def find_library(name):
    if name == "libstdc++":
        return Path(run("g++", "-print-file-name=libstdc++.so.6").stdout.strip())
    sysroot = Path(run("rustc", "--print", "sysroot").stdout.strip())
    for pattern in (f"lib/{name}*.so*", f"lib/*/{name}*.so*"):
        for library in sorted(sysroot.glob(pattern)):
            if library.stat().st_size > 1 << 20:
                return library
    unavailable(f"{name} is not in rustc's sysroot")


def function_symbols(library):
    lines = (
        run("nm", "-p", library, status=None).stdout or run("nm", "-pD", library).stdout
    ).splitlines()
    fields = (line.split(" ", 2) for line in lines)
    return sorted({field[2] for field in fields if len(field) == 3 and field[1] in tuple("tTWi")})


@pytest.mark.parametrize("library", ["librustc_driver", "libstdc++", "libLLVM"])
def test_every_symbol_of_a_library_gets_a_short_name(library, tmp_path):
    symbols = function_symbols(find_library(library))
    assert len(symbols) > 3000
    if stackview_is_sanitized():
        symbols = symbols[:: len(symbols) // 3000]
    stacks = tmp_path / "symbols.folded"
    stacks.write_text("".join(f"{symbol} 1\n" for symbol in symbols))
    counts = folded(stacks, "--group", "none")
    names = [stack[-1] for stack, count in counts.items() for _ in range(int(count))]
    assert len(names) == len(symbols) and all(names)
    assert [name for name in names if LEFTOVER.search(name)] == []
    median = statistics.median(map(len, names))
    print(f"{library}: {len(names)} symbols, median short name {median}")
    assert median <= 40


def profile_of(program, directory, seconds="0.25", mode="fp"):
    return import_recording(record(directory / "perf.data", program, seconds, mode=mode))


def hottest(counts):
    return counts.most_common(1)[0][0]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    return profile_of(sample_program("tokio"), tmp_path_factory.mktemp("service"))


def test_folding_leaves_the_services_own_closures(service):
    def place(words):
        return f"server.rs:{source_line(SERVER, words)}"

    stack = hottest(folded(service, "--library", "fold"))
    assert [name for name in stack if "server.rs" in name] == [
        f"handle::{{async {place('async fn handle')}}}",
        f"handle::{{async block {place('async move')}}}",
        f"rank::{{closure {place('.map(|&value|')}}}",
    ]
    assert len(stack) <= 8 and max(map(len, stack)) <= 45


def test_worker_threads_merge_by_default(service):
    def groups(*options):
        return {stack[0] for stack in folded(service, *options) if "server.rs" in stack[-1]}

    assert len(groups()) == 1
    assert len(groups("--group", "thread")) > 1


def test_full_names_have_the_arguments_that_legacy_symbols_lose(service):
    stack = hottest(folded(service, "--names", "full"))
    poll = next(name for name in reversed(stack) if "Harness<" in name and "::poll" in name)
    # From 1.97 on, rustc writes v0 symbols, which hold the arguments themselves.
    assert re.search(r"service::server::handle(::\{async_fn|<0>::\{closure)", poll)
    assert not any(LEFTOVER.search(name) for name in stack)


@pytest.mark.parametrize(
    "flags",
    [
        ("-Csymbol-mangling-version=v0",),
        ("-Cdebuginfo=line-tables-only",),
        ("-Cdebuginfo=0",),
    ],
    ids=lambda flags: flags[0],
)
def test_rust_reads_well_however_it_was_built(flags, tmp_path):
    counts = folded(profile_of(sample_program("rust", *flags), tmp_path), "--library", "fold")
    names = {name for stack in counts if "routes::main" in stack for name in stack}
    assert {"routes::main", "RoadMap::distances"} <= names
    assert not any(LEFTOVER.search(name) or name.startswith("rt::") for name in names)
    if flags != ("-Cdebuginfo=0",):
        line = source_line("routes.rs", ".filter(|road|")
        assert any(name.endswith(f"distances::{{closure routes.rs:{line}}}") for name in names)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lambdas_are_named_by_their_function_and_line(compiler, tmp_path):
    profile = profile_of(sample_program("cpp", compiler=compiler), tmp_path)
    interest = source_line("orders.cpp", "pricing.add([rate]")
    stack = hottest(folded(profile, "--library", "fold", "--focus", "Pricing::apply"))
    closure = f"make_pricing::{{lambda orders.cpp:{interest}}}"
    assert stack[-3:] == ("Pricing::apply", "function::operator()", closure)

    def instantiations_of_rank(names):
        stacks = folded(profile, "--names", names, "--inline", "off")
        return {name for stack in stacks for name in stack if re.match(r"(void )?shop::rank", name)}

    assert (SAMPLES / "orders.cpp").read_text().count("    rank(orders") == 2
    assert instantiations_of_rank("short") == {"shop::rank"}
    assert len(instantiations_of_rank("full")) == 2
