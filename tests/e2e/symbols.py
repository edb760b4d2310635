"""What a database says of addresses, beside what llvm-symbolizer and binutils say."""

import collections
import contextlib
import json
import os
import platform
import re
import sqlite3

import perf_writer
from harness import import_recording, run

ELF_ADDRESSES, RETURN_ADDRESS = 0, 1
NONE, EXPORTED, NAMES, LINES = range(4)

Frame = collections.namedtuple("Frame", "name file line")


def query(database, sql, *values):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.row_factory = sqlite3.Row
        return connection.execute(sql, values).fetchall()


def module(database, name):
    (row,) = query(database, "SELECT * FROM module WHERE path GLOB ?", f"*{name}")
    return row


def warnings(database):
    return "\n".join(row["text"] for row in query(database, "SELECT text FROM warning"))


def chains(database, name):
    """By looked-up address, the frames of a module's recorded locations, innermost first."""
    frames = {
        row["id"]: row
        for row in query(
            database,
            """SELECT frame.id, caller, coalesce(raw, name), coalesce(path, ''), frame.line
               FROM frame
               JOIN function ON function.id = frame.function
               LEFT JOIN file ON file.id = frame.file""",
        )
    }
    result = {}
    recorded = "SELECT * FROM location WHERE module = ? AND id IN (SELECT location FROM stack)"
    for row in query(database, recorded, module(database, name)["id"]):
        chain, frame = [], row["frame"]
        while frame:
            chain.append(Frame(*tuple(frames[frame])[2:]))
            frame = frames[frame]["caller"]
        result[row["address"] - (row["kind"] == RETURN_ADDRESS)] = chain
    return result


def names(database, name):
    return {frame.name for chain in chains(database, name).values() for frame in chain}


def build_id(program):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]


def functions(program):
    """The start and size of each function in the symbol table, by name."""
    rows = (line.split(maxsplit=3) for line in run("nm", "-S", program).stdout.splitlines())
    return {
        row[3]: (int(row[0], 16), int(row[1], 16))
        for row in rows
        if len(row) == 4 and row[2] in "tTwWi"
    }


def code_addresses(program, most=600):
    """Addresses spread over all of a program's functions."""
    every = sorted(
        {at for start, size in functions(program).values() for at in range(start, start + size)}
    )
    return every[:: len(every) // most + 1]


def write_recording(path, program, addresses, architecture=None):
    """A recording from another machine, with one sample at each ELF address."""
    recording = perf_writer.Recording(architecture=architecture or platform.machine())
    event = recording.event("cpu-clock")
    recording.comm(100, "program")
    base = 0x7F0000000000
    recording.map_binary(100, program, base, build_id=build_id(program))
    for address in addresses:
        recording.sample(event, 100, ip=base + address)
    recording.write(path)
    return path


def import_addresses(program, addresses, *options, **recording):
    path = write_recording(program.with_name("written.data"), program, addresses, **recording)
    return import_recording(path, "--no-code", "--no-source", *options)


def reference_chains(program, addresses):
    text = "".join(f"{address:#x}\n" for address in addresses)
    options = ["--no-demangle", "--output-style=JSON", f"--obj={program}"]
    answers = run("llvm-symbolizer", *options, input=text).stdout.splitlines()
    return {
        address: [
            Frame(
                frame["FunctionName"],
                frame["FileName"] and os.path.normpath(frame["FileName"]),
                frame["Line"],
            )
            for frame in json.loads(answer)["Symbol"]
        ]
        for address, answer in zip(addresses, answers, strict=True)
    }


def is_same_name(ours, theirs, aliases):
    """We drop clone suffixes, and spell out the scopes of a name that has no linkage name."""
    suffixes = r"(\.(cold|isra|part|constprop|llvm|lto_priv)(\.\d+)?)+$"
    names = {theirs, *aliases.get(theirs, ())}
    if ours in names | {re.sub(suffixes, "", n) for n in names} or ours.endswith(f"::{theirs}"):
        return True
    # The inlined copy of such a function has the symbol of its out-of-line copy.
    stem = "cl" if theirs.startswith("operator()") else re.split("[<(]", theirs.lstrip("~"))[0]
    return ours.startswith("_Z") and not theirs.startswith("_Z") and stem in ours


def aliases_in(program):
    by_start = collections.defaultdict(set)
    for name, (start, _) in functions(program).items():
        by_start[start].add(name)
    return {name: group for group in by_start.values() for name in group}


def assert_chains_agree(database, program, reference=None):
    """Compares every address that has a line. Returns how many lie in inlined code."""
    ours = chains(database, program.name)
    expected = reference_chains(reference or program, list(ours))
    aliases = aliases_in(reference or program)
    inlined = 0
    for address, chain in ours.items():
        theirs = expected[address]
        if len(theirs) == 1 and not theirs[0].line:
            assert len(chain) == 1 and not chain[0].line, hex(address)
            continue
        assert [frame[1:] for frame in chain] == [frame[1:] for frame in theirs], hex(address)
        for our, their in zip(chain, theirs):
            assert is_same_name(our.name, their.name, aliases), (hex(address), our, their)
        inlined += len(chain) > 1
    return inlined
