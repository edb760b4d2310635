"""Recordings that need hardware or a kernel which the test machine may lack."""

import platform
import re
import struct
from pathlib import Path

import pytest
from harness import compile_program, folded, import_recording, run, stackview, stackview_json
from inputs import event_totals, query
from perf_writer import KERNEL, KERNEL_PID, USER, USER_DEFERRED, Recording

SOURCE = """
#define KEPT __attribute__((noipa))
volatile int sink;
KEPT void leaf(void) { sink++; }
KEPT void middle(void) { leaf(); sink++; }
void _start(void) { middle(); sink++; }
"""
IN_KERNEL = 0xFFFFFFFF81000100
WHOLE = ("p", "_start", "middle", "leaf")


class Program:
    """`start`, `call` and `after` hold addresses by the name of the function called."""

    def __init__(self, directory):
        (directory / "p.c").write_text(SOURCE)
        flags = ["-O2", "-g", "-static", "-nostdlib"]
        self.path = compile_program("gcc", directory / "p.c", directory / "p", *flags)
        listing = run("objdump", "-d", "--no-show-raw-insn", self.path).stdout
        calls = re.findall(r"(\w+):\t(?:call|bl)\s+(\w+) <(\w+)>\n +(\w+):", listing)
        self.call, self.start, self.after = (
            {found[2]: int(found[column], 16) for found in calls} for column in (0, 1, 3)
        )
        self.chain = [self.start["leaf"], self.after["leaf"], self.after["middle"]]

    def begin(self, *names, big_endian=False, **options):
        recording = Recording(platform.machine(), big_endian)
        events = [recording.event(name, **options) for name in names]
        recording.comm(1, "p")
        recording.map_binary(1, self.path)
        return recording, *events


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("written"))


def recorded(database):
    return folded(database, "--stacks", "recorded")


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("big_endian", [False, True])
def test_both_byte_orders_and_modes(program, tmp_path, big_endian, pipe):
    recording, cycles, faults = program.begin(
        "cycles:u", "page-faults:u", chain=True, big_endian=big_endian
    )
    recording.sample(cycles, 1, program.chain[0], chain=[USER, *program.chain], period=900)
    recording.sample(faults, 1, program.chain[0], chain=[USER, *program.chain], period=7)
    recording.lost(3)
    database = import_recording(recording.write(tmp_path / "a.data", pipe=pipe))
    assert event_totals(database) == {"cycles:u": (1, 900), "page-faults:u": (1, 7)}
    assert recorded(database) == {WHOLE: 1}
    assert query(database, "SELECT host, cpus, lost FROM recording") == [("elsewhere", 4, 3)]


def test_a_precise_address_is_kept_beside_the_chain_and_adds_no_frame(program, tmp_path):
    recording, event = program.begin("cycles:upp", chain=True, precise=2)
    recording.sample(event, 1, program.call["leaf"], chain=[USER, *program.chain], exact=True)
    database = import_recording(recording.write(tmp_path / "a.data"))
    assert recorded(database) == {WHOLE: 1}
    assert set(folded(database)) <= {WHOLE, WHOLE[:-1]}
    addresses = query(
        database,
        "SELECT sampled.address, leaf.address FROM stack_total t JOIN stack s ON s.id = t.stack "
        "JOIN location sampled ON sampled.id = t.sampled "
        "JOIN location leaf ON leaf.id = s.location",
    )
    assert addresses == [(program.call["leaf"], program.start["leaf"])]


def test_lbr_call_stacks(program, tmp_path):
    recording, event = program.begin("cycles:u", lbr=True)
    branches = [(program.call[name], program.start[name]) for name in ("leaf", "middle")]
    leaf = program.start["leaf"]
    recording.sample(event, 1, leaf, chain=[USER, leaf, 0xBAD], branches=branches)
    assert folded(recording.write(tmp_path / "a.data")) == {WHOLE: 1}


def test_deferred_user_chains_go_under_their_kernel_frames(program, tmp_path):
    recording, event = program.begin("cycles", chain=True)
    for _ in range(3):
        recording.sample(event, 1, IN_KERNEL, chain=[KERNEL, IN_KERNEL, USER_DEFERRED, 77])
        recording.finish_round()
    recording.deferred_chain(1, 77, [program.start["middle"]], tid=2)
    recording.deferred_chain(1, 77, program.chain)
    ((stack, count),) = recorded(recording.write(tmp_path / "a.data")).items()
    assert (stack[:-1], count) == (WHOLE, 3)


def test_a_sample_before_its_mapping_in_the_file(program, tmp_path):
    recording = Recording(platform.machine())
    event = recording.event(chain=True)
    recording.sample(event, 1, program.chain[0], chain=[USER, *program.chain], time=30)
    recording.finish_round()
    recording.comm(1, "p", time=10, cpu=1)
    recording.map_binary(1, program.path, time=20, cpu=1)
    assert recorded(recording.write(tmp_path / "a.data")) == {WHOLE: 1}


def test_leader_sampling_weighs_each_member_by_its_own_count(program, tmp_path):
    recording, leader, _ = program.begin("cycles:u", "instructions:u", chain=True, group=True)
    for counts in ([100, 30], [250, 90]):
        recording.sample(leader, 1, program.chain[0], chain=[USER, *program.chain], counts=counts)
    database = import_recording(recording.write(tmp_path / "a.data"))
    assert event_totals(database) == {"cycles:u": (2, 250), "instructions:u": (2, 90)}
    assert folded(database, "--event", "instructions:u") == {WHOLE: 2}
    assert stackview_json("info", database, "--json")["samples"] == 2


@pytest.mark.parametrize("packed", [False, True])
def test_off_cpu_samples_from_bpf(program, tmp_path, packed):
    recording, event = program.begin("offcpu-time", chain=not packed, raw=packed)
    chain, at_the_end = [USER, *program.chain], 2**64 - 2**32
    raw = struct.pack("=II7Q", 1, 1, 5000, len(chain), *chain, 0)
    pid, period = (0, 1) if packed else (1, 5000)
    recording.sample(event, pid, chain[1], chain=chain, raw=raw, period=period, time=at_the_end)
    database = import_recording(recording.write(tmp_path / "a.data"))
    assert event_totals(database) == {"off-cpu": (1, 5000)}
    assert recorded(database) == {WHOLE: 1}


@pytest.mark.parametrize("task", [(1, 2), (2, 1)])
def test_timed_off_cpu_samples_name_their_thread_in_either_order(program, tmp_path, task):
    recording, event = program.begin("offcpu-time", raw=True)
    recording.sample(event, 0, 0, raw=struct.pack("=II7Q", *task, 5000, 4, USER, *program.chain, 0))
    database = import_recording(recording.write(tmp_path / "a.data"))
    assert query(database, "SELECT pid, tid, function FROM samples_over_time") == [(1, 2, "leaf")]


def test_one_core_type_does_not_pass_for_the_whole_run(tmp_path):
    recording = Recording()
    big = recording.event("cpu_core/cycles/", type_and_config=(0, 4 << 32))
    small = recording.event("cpu_atom/cycles/", type_and_config=(0, 8 << 32))
    recording.sample(big, 1, 0x1000)
    recording.sample(small, 1, 0x1000)
    database = import_recording(recording.write(tmp_path / "a.data"))
    assert "core types" in stackview("info", database).stdout
    assert "hybrid" in stackview("report", database).stdout.lower()


@pytest.mark.parametrize("build_id", [None, "ab" * 20])
def test_another_machines_kernel_gets_no_names_from_this_one(tmp_path, build_id):
    with Path("/proc/kallsyms").open() as symbols:
        here = next((int(line[:16], 16) for line in symbols if line.endswith(" _stext\n")), 0)
    text = here or IN_KERNEL
    recording = Recording(architecture=platform.machine(), release=platform.release())
    event = recording.event("cycles", chain=True)
    recording.mmap(KERNEL_PID, "[kernel.kallsyms]_stext", text, 1 << 24, text, build_id)
    recording.sample(event, 1, text + 0x10000, chain=[KERNEL, text + 0x10000, text + 0x20000])
    (stack,) = recorded(recording.write(tmp_path / "a.data"))
    assert [name.startswith("[unknown") for name in stack[1:]] == [True, True]
