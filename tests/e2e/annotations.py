"""What the annotation tests share: objdump's view of a program, and recordings of it."""

import re

from harness import import_recording, run, stackview_json
from perf_writer import Recording


def objdump(program, architecture="x86_64", *options):
    """By function, the address and the text of each instruction."""
    tool = "objdump" if architecture == "x86_64" else "aarch64-linux-gnu-objdump"
    functions = {}
    for line in run(tool, "-dC", "--no-show-raw-insn", *options, program).stdout.splitlines():
        if heading := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            instructions = functions.setdefault(heading[1], {})
        elif instruction := re.fullmatch(r" *([0-9a-f]+):\t(.*)", line):
            instructions[int(instruction[1], 16)] = instruction[2]
    return functions


def sample_addresses(program, addresses, architecture="x86_64", precise=True):
    """Writes a recording with a sample at each of the program's addresses."""
    base = 0x5500000000 if program.read_bytes()[16] == 3 else 0  # ET_DYN
    recording = Recording(architecture=architecture)
    event = recording.event("cycles:u", precise=2 if precise else 0)
    recording.comm(100, "program")
    recording.map_binary(100, program, base=base)
    for address in addresses:
        recording.sample(event, 100, ip=base + address, exact=precise)
    path = program.with_name(f"{program.name}-written.data")
    recording.write(path)
    return path


def sample_everywhere(program, pattern, architecture="x86_64", *options):
    """A database with one precise sample on each instruction of the matching functions."""
    functions = objdump(program, architecture)
    addresses = [at for name in functions if re.search(pattern, name) for at in functions[name]]
    return import_recording(sample_addresses(program, addresses, architecture), *options)


def annotation(database, function, *options):
    return stackview_json("annotate", database, function, "--format", "json", *options)


def instructions_of(listing):
    copies = listing["copies"]
    return {int(each["address"], 16): each for copy in copies for each in copy["instructions"]}


def data_types(database, *options):
    view = ["--view", "types", "--format", "json", "--min-percent", "0", "--weight", "samples"]
    return stackview_json("report", database, *view, *options)
