"""Writes perf.data files, for cases that this machine cannot record.

    recording = Recording(architecture="aarch64")
    cycles = recording.event("cycles:u", chain=True)
    recording.comm(100, "prog")
    recording.map_binary(100, program, base=0x400000)
    recording.sample(cycles, 100, ip=0x401000, chain=[USER, 0x401000, 0x401234])
    recording.write(path)

Declare all events before the first record. Records lie in the file in the order of the calls, and
each is a microsecond later than the one before unless it is given a `time`. Every record also
takes `tid` (default: the pid) and `cpu`.
"""

import dataclasses
import re
import struct
from pathlib import Path

KERNEL, USER, USER_DEFERRED = (2**64 - marker for marker in (128, 512, 640))
KERNEL_PID = 2**32 - 1

# perf's register numbers.
X86_BP, X86_SP, X86_IP = 6, 7, 8
ARM64_FP, ARM64_LR, ARM64_SP, ARM64_PC = 29, 30, 31, 32
ALL_REGISTERS = {"x86_64": 0xFF0FFF, "aarch64": 2**33 - 1}

_IP, _TID, _TIME, _, _READ, _CHAIN, _, _CPU, _PERIOD, _, _RAW, _BRANCHES, _REGISTERS, _STACK = (
    1 << bit for bit in range(14)
)
_IDENTIFIER = 1 << 16
_TYPE_AND_CONFIG = {
    "cycles": (0, 0),
    "instructions": (0, 1),
    "cpu-clock": (1, 0),
    "task-clock": (1, 1),
    "page-faults": (1, 2),
    "context-switches": (1, 3),
    "dummy": (1, 9),
    "offcpu-time": (1, 10),
}
_ATTRIBUTE_SIZE = 128


@dataclasses.dataclass
class Event:
    name: str
    id: int
    fields: int
    stack_size: int
    attribute: bytes
    registers: int


def _padded(data):
    return data + bytes(-len(data) % 8)


def _c_string(text):
    return _padded((text if isinstance(text, bytes) else str(text).encode()) + b"\0")


class Recording:
    def __init__(self, architecture="x86_64", big_endian=False, host="elsewhere", release="6.1.0"):
        self.architecture, self.host, self.release = architecture, host, release
        self.big_endian = big_endian
        self.events, self.records, self.build_ids = [], [], []
        self.tracepoints = []
        self.time = 10**9

    def pack(self, layout, *values):
        return struct.pack((">" if self.big_endian else "<") + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def event(
        self,
        name="cpu-clock:u",
        *,
        chain=False,
        stack_size=0,
        lbr=False,
        branches=False,
        raw=False,
        group=False,
        switches=False,
        precise=0,
        period=None,
        max_stack=0,
        registers=0,
        type_and_config=None,
    ):
        """`stack_size` selects DWARF mode, `period` a fixed period, `group` leader sampling;
        `registers` is a mask of further ones to sample."""
        base, _, modifiers = name.partition(":")
        kind, config = type_and_config or _TYPE_AND_CONFIG.get(base, (4, 0x1234))
        fields = _IDENTIFIER | _IP | _TID | _TIME | _CPU
        for wanted, bits in (
            (chain or stack_size or lbr, _CHAIN),
            (stack_size, _REGISTERS | _STACK),
            (registers, _REGISTERS),
            (lbr or branches, _BRANCHES),
            (raw, _RAW),
            (group, _READ),
            (not period, _PERIOD),
        ):
            fields |= bits if wanted else 0
        high, low = divmod(precise, 2)
        flags = {5: "u" in modifiers, 10: not period, 18: True, 22: stack_size, 26: switches}
        flags.update({15: high, 16: low} if self.big_endian else {15: low, 16: high})
        bits = sum(1 << (63 - at if self.big_endian else at) for at, on in flags.items() if on)
        registers |= ALL_REGISTERS[self.architecture] if stack_size else 0
        attribute = self.pack("II", kind, _ATTRIBUTE_SIZE)
        attribute += self.words([config, period or 1000, fields, 12 if group else 4, bits, 0, 0, 0])
        attribute += self.pack(
            "QQI16xH18x", 1 << 11 if lbr else 0, registers, stack_size, max_stack
        )
        self.events.append(
            Event(name, 101 + len(self.events), fields, stack_size, attribute, registers)
        )
        return self.events[-1]

    def tracepoint(self, name, arguments, **options):
        """An event with raw data. `arguments` are (declaration, offset, size)."""
        system, event = name.split(":")
        number = 300 + len(self.tracepoints)

        def listed(fields):
            line = "\tfield:{};\toffset:{};\tsize:{};\tsigned:0;\n"
            return "".join(line.format(*field) for field in fields)

        text = f"name: {event}\nID: {number}\nformat:\n"
        text += listed([("unsigned short common_type", 0, 2), ("int common_pid", 4, 4)])
        text += f'\n{listed(arguments)}\nprint fmt: "%d", REC->common_pid\n'
        self.tracepoints.append(
            system.encode() + b"\0" + self.pack("IQ", 1, len(text)) + text.encode()
        )
        return self.event(name, raw=True, type_and_config=(2, number), **options)

    def _tracing_data(self):
        start = b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.big_endian, 8, 4096)
        start += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
        return start + self.pack("II", 0, len(self.tracepoints)) + b"".join(self.tracepoints)

    def _framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def record(self, kind, body=b"", misc=0):
        """Any record, as given."""
        self.records.append(self._framed(kind, body, misc))

    def _circumstances(self, pid, tid=None, time=None, cpu=0):
        self.time = self.time + 1000 if time is None else max(time, self.time)
        when = self.time if time is None else time
        return self.pack("IIQI4x", pid, pid if tid is None else tid, when, cpu)

    def _side_record(self, kind, body, misc, pid, **where):
        trailer = self._circumstances(pid, **where) + self.words([self.events[0].id])
        self.record(kind, body + trailer, misc)

    def _task(self, pid, where):
        return self.pack("II", pid, where.get("tid", pid))

    def comm(self, pid, name, is_exec=False, **where):
        body = self._task(pid, where) + _c_string(name)
        self._side_record(3, body, 1 << 13 if is_exec else 0, pid, **where)

    def mmap(self, pid, path, start, size, offset=0, build_id=None, protection=5, **where):
        """A mapping of KERNEL_PID is the kernel's. `build_id` is in hex."""
        identity = bytes.fromhex(build_id or "")
        body = self._task(pid, where) + self.words([start, size, offset])
        body += self.pack("B3x20sII", len(identity), identity, protection, 2) + _c_string(path)
        misc = (1 if pid == KERNEL_PID else 2) | (1 << 14 if build_id else 0)
        self._side_record(10, body, misc, pid, **where)

    def map_binary(self, pid, path, base=0, **options):
        """Maps the code of a little-endian ELF64 file, at `base` plus its own addresses."""
        image = Path(path).read_bytes()
        note = re.search(rb"\x04\0\0\0([\x08-\x14])\0\0\0\x03\0\0\0GNU\0", image)
        if note:
            options.setdefault("build_id", image[note.end() :][: note[1][0]].hex())
        table, entry_size, count = struct.unpack_from("<Q14xHH", image, 32)
        for at in range(table, table + count * entry_size, entry_size):
            kind, flags, offset, address, size = struct.unpack_from("<IIQQ8xQ", image, at)
            if kind == 1 and flags & 1:
                slack = address % 4096
                start, length = base + address - slack, -(-(slack + size) // 4096) * 4096
                self.mmap(pid, path, start, length, offset - slack, **options)

    def _fork_or_exit(self, kind, pid, parent, where):
        body = self.pack("IIIIQ", pid, parent, where.get("tid", pid), parent, self.time)
        self._side_record(kind, body, 0, pid, **where)

    def fork(self, pid, parent, **where):
        """A new thread is fork(pid, pid, tid=...)."""
        self._fork_or_exit(7, pid, parent, where)

    def exit(self, pid, **where):
        self._fork_or_exit(4, pid, pid, where)

    def switch(self, pid, out, preempted=False, **where):
        self._side_record(14, b"", out << 13 | preempted << 14, pid, **where)

    def lost(self, count, pid=0, **where):
        self._side_record(2, self.words([self.events[0].id, count]), 0, pid, **where)

    def throttle(self, pid=0, **where):
        self._side_record(5, self.words([self.time, self.events[0].id, 0]), 0, pid, **where)

    def deferred_chain(self, pid, cookie, chain, **where):
        """Completes the samples whose chain ends with USER_DEFERRED and the cookie."""
        self._side_record(22, self.words([cookie, len(chain), *chain]), 2, pid, **where)

    def finish_round(self):
        self.record(68)

    def build_id(self, path, build_id, kernel=False):
        """An entry of the header's table."""
        identity = bytes.fromhex(build_id)
        body = self.pack("i20sB3x", -1, identity, len(identity)) + _c_string(path)
        self.build_ids.append(self._framed(67, body + bytes(4), 1 << 15 | (1 if kernel else 2)))

    def sample(
        self,
        event,
        pid,
        ip,
        *,
        period=1000,
        chain=(),
        registers=None,
        stack=b"",
        branches=(),
        counts=None,
        raw=b"",
        exact=False,
        **where,
    ):
        """`chain` is leaf first, with its markers; `registers` maps perf's numbers to values;
        `branches` are (from, to) or (from, to, flags); `counts` are running totals, one for each
        event."""
        body = self.words([event.id, ip]) + self._circumstances(pid, **where)
        if event.fields & _PERIOD:
            body += self.words([period])
        if event.fields & _READ:
            pairs = [word for one, count in zip(self.events, counts) for word in (count, one.id)]
            body += self.words([len(counts), *pairs])
        if event.fields & _CHAIN:
            body += self.words([len(chain), *chain])
        if event.fields & _RAW:
            raw += bytes((4 - len(raw)) % 8)
            body += self.pack("I", len(raw)) + raw
        if event.fields & _BRANCHES:
            body += self.words([len(branches), *(w for one in branches for w in (*one, 0)[:3])])
        if event.fields & _REGISTERS:
            body += self._user_state(event, registers, stack[: event.stack_size])
        self.record(9, body, (1 if ip >> 63 else 2) | exact << 14)

    def _user_state(self, event, registers, stack):
        if registers is None:
            return self.words([0, 0])
        mask = event.registers
        values = [registers.get(number, 0) for number in range(64) if mask >> number & 1]
        if not event.fields & _STACK:
            return self.words([2, *values])
        dump = stack.ljust(event.stack_size, b"\0")
        return self.words([2, *values, len(dump)]) + dump + self.words([len(stack)])

    def _string(self, text):
        return self.pack("I", len(_c_string(text))) + _c_string(text)

    def _features(self):
        names = self.pack("II", len(self.events), _ATTRIBUTE_SIZE)
        for event in self.events:
            names += event.attribute + self.pack("I", 1)
            names += self._string(event.name) + self.words([event.id])
        return {
            **({1: self._tracing_data()} if self.tracepoints else {}),
            3: self._string(self.host),
            4: self._string(self.release),
            6: self._string(self.architecture),
            7: self.pack("II", 4, 4),
            12: names,
        }

    def _magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def _as_pipe(self):
        parts = [self._magic(), self.words([16])]
        for event in self.events:
            parts.append(self._framed(64, event.attribute + self.words([event.id])))
        for number, section in self._features().items():
            parts.append(self._framed(80, self.words([number]) + _padded(section)))
        return b"".join(parts + self.build_ids + self.records)

    def _as_file(self, killed):
        ids_at, entry_size = 104, _ATTRIBUTE_SIZE + 16
        ids = self.words([event.id for event in self.events])
        entries = b"".join(
            event.attribute + self.words([ids_at + 8 * index, 8])
            for index, event in enumerate(self.events)
        )
        data_at, data = ids_at + len(ids) + len(entries), b"".join(self.records)
        features = dict(sorted({2: b"".join(self.build_ids), **self._features()}.items()))
        header = self._magic() + self.words([104, entry_size, ids_at + len(ids), len(entries)])
        header += self.words([data_at, 0 if killed else len(data), 0, 0])
        header += self.words([sum(1 << number for number in features), 0, 0, 0])
        table, at = b"", data_at + len(data) + 16 * len(features)
        for section in features.values():
            table += self.words([at, len(section)])
            at += len(section)
        tail = b"" if killed else table + b"".join(features.values())
        return header + ids + entries + data + tail

    def contents(self, pipe=False, killed=False):
        return self._as_pipe() if pipe else self._as_file(killed)

    def write(self, path, *, pipe=False, killed=False, cut=None):
        """`killed` leaves the header unfinished; `cut` keeps only that many bytes."""
        Path(path).write_bytes(self.contents(pipe, killed)[:cut])
        return Path(path)
