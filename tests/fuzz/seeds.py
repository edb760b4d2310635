"""Writes a harness's first inputs: seeds.py HARNESS DIRECTORY."""

import gzip
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "tests" / "e2e"))

from perf_writer import KERNEL, USER, USER_DEFERRED, Recording  # noqa: E402
from pprof_writer import example  # noqa: E402

TEXTS = [
    b"# hostname : h\nmy app 7/8 [001] 1.5: 900 cycles:u:\n\t10 in+0x4 (inlined)\n"
    b"\t10 _ZN1a1bEv+0x4 (/p (deleted))\n  p.c:3\n\t20 A::b->C::d (/tmp/perf-7.map)\n\n",
    b"   p 7 cycles:     ffffffff81000000 schedule ([kernel.kallsyms])\n",
    b"p\n\t10 main\n\np 7 1.0: PERF_RECORD_LOST lost 3\n",
    b"main;f_[i];g_[r];[truncated];h_[k] 2.5\r\nmain;j_[j] 1e3\n",
    b"main;f 1 2\nmain;g 3 4\n",
]
NAMES = [
    b"_ZNSt6vectorIiSaIiEE9push_backERKi\n_ZNSt6vectorIlSaIlEE9push_backERKl.isra.0",
    b"_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.7\tcore::ptr::drop_in_place<a::B>",
    b"_RNCNvCs1234_4demo4main0B3_\n<a::B<T> as c::D>::e::{{closure}}",
    b"f(int)::{lambda(char)#1}::operator()(char) const\nLjava/io/Writer;::write\nmain.(*T).run",
    b"_D1m__T5twiceTiZQjFiZi\n_D3gcc3DSO7opApplyFMDFKSQvQtZiZi\ncamlA__B__$5e_1\ncamlA$$$2b_2",
    b"_Z3genPZ3genIiE4TaskT_E22_Z3genIiE4TaskT_.Frame.actor\n_ZNH1S1fERS_\n_Z1fIlQgtstT_Li2EEvv",
]
PROGRAM = b"""
int outside(int);
namespace n {
struct S { int x; int get() { return outside(x) + 1; } };
int twice(S s) { return s.get() * [&] { return outside(s.x); }(); }
}
int other(int x) { return outside(x) * 3; }
"""


def recordings():
    for big_endian in (False, True):
        recording = Recording(big_endian=big_endian)
        group = recording.event("cycles", chain=True, group=True)
        dwarf = recording.event("instructions", stack_size=32)
        lbr = recording.event("page-faults", lbr=True, period=1)
        waits = recording.event("offcpu-time", raw=True)
        recording.build_id("/p", "abcd")
        recording.comm(7, "p", is_exec=True)
        recording.mmap(7, "/p", 0x1000, 0x1000, build_id="abcd")
        recording.fork(8, 7)
        recording.sample(
            group, 7, 2**63, chain=[KERNEL, 2**63, USER_DEFERRED, 5], counts=[1, 2]
        )
        recording.finish_round()
        recording.deferred_chain(7, 5, [0x1010, 0x1020])
        recording.sample(dwarf, 8, 0x1010, registers={}, stack=bytes(16), time=5)
        recording.sample(lbr, 8, 0x1010, chain=[USER, 0x1010], branches=[(0x1020, 0x1000)])
        recording.sample(waits, 8, 0, raw=recording.words([8 << 32 | 8, 9, 2, USER, 0x1010, 0]))
        recording.switch(8, out=True)
        recording.lost(3)
        recording.record(81, b"\x28\xb5\x2f\xfd\x00\x00\x40\x00\x00" + recording.records[4])
        yield recording.contents()
        yield recording.contents(pipe=True)


def databases(directory):
    program = os.environ.get("STACKVIEW", "stackview")
    for index, contents in enumerate([next(recordings()), TEXTS[0], TEXTS[3]]):
        command = [program, "import", "-", "--force", "-o", directory / f"seed-{index}"]
        subprocess.run(command, input=contents, capture_output=True, check=True)


def jitdump():
    load = struct.pack("<IIQQQQ", 1, 1, 0, 0x1000, 16, 7) + b"compiled\0"
    move = struct.pack("<IIQQQQQ", 1, 1, 0, 0x1000, 0x1008, 16, 7)
    yield struct.pack("<III12xQQ", 0x4A695444, 1, 40, 1, 0)
    for kind, body in enumerate([load, move]):
        yield struct.pack("<IIQ", kind, 16 + len(body), 2 + kind) + body


def go_table():
    header = struct.pack("<II8Q", 0xFFFFFFF1, 0, 1, 0, 0x1000, 72, 0, 0, 0, 80)
    return header + b"main.go\0" + struct.pack("<5I", 0, 12, 32, 0, 0)


def binaries():
    """Each starts with the letter of its parser, and has its code at 0x1000."""
    yield b"m1000 10 first\n0x1008 0x20 second one\r\n1030 4 half"
    yield b"j" + b"".join(jitdump())
    with tempfile.TemporaryDirectory() as scratch:
        file, part = Path(scratch, "file"), Path(scratch, "part")
        build = "clang -xc++ - -O2 -fPIC -shared -nostdlib -Wl,--build-id=none,-z,norelro".split()
        build += ["-Wl,-z,noseparate-code,-z,max-page-size=16,--section-start=.plt=0x1000"]
        for flags in (["-gdwarf-4", "-fno-asynchronous-unwind-tables"], ["-gdwarf-5"]):
            subprocess.run([*build, *flags, "-o", file], input=PROGRAM, check=True)
            yield b"e" + file.read_bytes()
            subprocess.run(["objcopy", f"--dump-section=.debug_line={part}", file], check=True)
            yield b"l" + part.read_bytes()
        part.write_bytes(go_table())
        subprocess.run(["objcopy", "-S", f"--add-section=.gopclntab={part}", file], check=True)
        yield b"e" + file.read_bytes()
        part.write_bytes(b"\5\0\0shared\0\4sums")
        subprocess.run([*build, "-g", "-o", file], input=PROGRAM, check=True)
        subprocess.run(["objcopy", f"--add-section=.debug_sup={part}", file], check=True)
        yield b"e" + file.read_bytes()
        table = SOURCE / "tests" / "e2e" / "programs" / "go_table.s"
        link = ["clang", "-shared", "-nostdlib", "-s", "-Wl,-z,max-page-size=16"]
        subprocess.run([*link, table, "-o", file], check=True)
        yield b"e" + file.read_bytes()
        for version in ("-gdwarf-4", "-gdwarf-5"):
            split = ["clang", "-xc++", "-", "-O2", "-c", "-gsplit-dwarf", version, "-o", "file.o"]
            subprocess.run(split, input=PROGRAM, cwd=scratch, check=True)
            subprocess.run(["llvm-dwp", "file.dwo", "-o", part], cwd=scratch, check=True)
            yield b"p" + part.read_bytes()


def main(harness, directory):
    if harness == "database":
        return databases(directory)
    seeds = {
        "perf": recordings(),
        "text": [*TEXTS, gzip.compress(TEXTS[0])],
        "pprof": [example().contents()],
        "names": NAMES,
        "binary": binaries(),
    }
    for index, contents in enumerate(seeds[harness]):
        (directory / f"seed-{index}").write_bytes(contents)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
