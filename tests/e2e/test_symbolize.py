"""`symbolize` gives a database what an import with the debug files would have had."""

import re
import shutil

import pytest
import symbols
from harness import folded, record, run, stackview, stackview_json
from sample_programs import sample_program


@pytest.fixture(scope="module", params=["dwarf", "fp"])
def server(request, tmp_path_factory):
    """A stripped program, its recording, and imports without and with its debug file."""
    directory = tmp_path_factory.mktemp("server")
    program = directory / "orders"
    run("strip", sample_program("cpp"), "-o", program)
    run("objcopy", "--only-keep-debug", sample_program("cpp"), directory / "kept apart")
    recording = record(directory / "perf.data", program, "0.1", mode=request.param)
    stackview("import", recording, "-o", directory / "bare.db")
    stackview(
        "import", recording, "-o", directory / "full.db", "--binary", directory / "kept apart"
    )
    return directory


def symbolize(database, output, *options):
    stackview("symbolize", database, "-o", output, *options)
    return output


def test_same_as_a_full_import(server, tmp_path):
    before = (server / "bare.db").read_bytes()
    assert "main" not in symbols.names(server / "bare.db", "orders")
    named = symbolize(server / "bare.db", tmp_path / "named.db", "--binary", server / "kept apart")
    assert (server / "bare.db").read_bytes() == before
    for options in ([], ["--stacks", "recorded"], ["--time", "0.02-0.05"]):
        options += ["--names", "full"]
        assert folded(named, *options) == folded(server / "full.db", *options)
    assert symbols.assert_chains_agree(named, server / "orders", sample_program("cpp")) > 0
    assert "stripped" not in symbols.module(named, "orders")["advice"]
    count = "SELECT count(*) FROM source_text"
    assert symbols.query(named, count)[0][0] == symbols.query(server / "full.db", count)[0][0] > 0


def test_binary_that_was_absent_at_import(tmp_path):
    """Its addresses were kept as file offsets, which lld makes differ from ELF addresses."""
    program = shutil.copy(sample_program("c", "-fuse-ld=lld"), tmp_path / "words")
    addresses = symbols.code_addresses(program, 300)
    recording = symbols.write_recording(tmp_path / "perf.data", program, addresses)
    moved = program.rename(tmp_path / "moved")
    stackview("import", recording)
    assert sorted(symbols.chains(tmp_path / "perf.db", "words")) != addresses
    named = symbolize(tmp_path / "perf.db", tmp_path / "named.db", "--debug-dir", tmp_path)
    assert sorted(symbols.chains(named, "words")) == addresses
    assert symbols.assert_chains_agree(named, program, moved) > 0


def test_only_the_debug_file_is_at_hand(server, tmp_path):
    """Verdicts that the server reached from the code are kept."""
    hidden = (server / "orders").rename(tmp_path / "hidden")
    try:
        named = symbolize(server / "bare.db", tmp_path / "named.db", "--debug-dir", server)
    finally:
        hidden.rename(server / "orders")
    recorded = ["--stacks", "recorded", "--names", "full"]
    assert folded(named, *recorded) == folded(server / "full.db", *recorded)
    checked = "SELECT count(*) FROM stack JOIN edge ON edge.id = stack.edge WHERE verdict > 0"
    assert symbols.query(named, checked)[0][0] >= symbols.query(server / "bare.db", checked)[0][0]
    assert stackview_json("info", named, "--json")["samples"] == sum(folded(named).values())


def test_plt_stubs_keep_their_names(server, tmp_path):
    program = shutil.copy(server / "orders", tmp_path / "orders")
    listing = run("objdump", "-d", program).stdout
    stubs = {int(at, 16): name for at, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}
    database = symbols.import_addresses(program, stubs)
    program.unlink()
    named = symbolize(database, tmp_path / "named.db", "--binary", server / "kept apart")
    assert stubs
    assert {at: chain[0].name for at, chain in symbols.chains(named, "orders").items()} == stubs


def test_refusals(server, tmp_path):
    output, debug = tmp_path / "named.db", ["--binary", server / "kept apart"]
    refusal = stackview("symbolize", server / "bare.db", "-o", output, status=1).stderr
    assert "found nothing to add" in refusal
    assert not list(tmp_path.iterdir())
    stackview("symbolize", server / "bare.db", *debug, status=2)
    output.write_text("precious")
    stackview("symbolize", server / "bare.db", "-o", output, *debug, status=1)
    assert output.read_text() == "precious"
