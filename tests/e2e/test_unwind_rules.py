"""DWARF-mode stacks through code whose rules are not in .eh_frame."""

import pytest
from harness import compile_program, folded, record, run

SOURCE = """
#define KEPT __attribute__((noipa))
KEPT void spin(void) { volatile long left[64] = {60000000}; while (left[0]--) {} }
KEPT int middle(int size) { volatile char room[size]; spin(); return room[0] = 0; }
KEPT int aligned(int size) {
    _Alignas(128) volatile char wide[128]; volatile char room[size];
    return wide[0] = room[0] = middle(size);
}
int main(int count, char **words) { volatile int status = aligned(count); return status; }
"""
NO_EH_FRAME = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


@pytest.mark.parametrize(
    "flags, has_debug_frame",
    [
        (["-g"], False),
        (["-g", *NO_EH_FRAME], True),
        (["-g", "-gz", *NO_EH_FRAME], True),
        (["-fno-omit-frame-pointer", *NO_EH_FRAME], False),
    ],
    ids=["realigned stack", ".debug_frame", "compressed .debug_frame", "frame pointers only"],
)
def test_stacks_are_whole(tmp_path, flags, has_debug_frame):
    optimise = "-O2" if "-g" in flags else "-O0"  # or a leaf keeps no frame
    source = SOURCE if "-g" in flags else SOURCE.replace("_Alignas(128)", "")
    (tmp_path / "a.c").write_text(source)
    program = compile_program("gcc", tmp_path / "a.c", tmp_path / "a", optimise, *flags)
    assert (".debug_frame" in run("readelf", "-SW", program).stdout) == has_debug_frame
    stacks = folded(record(tmp_path / "a.data", program), "--stacks", "recorded", "--inline", "off")
    in_spin = [stack for stack in stacks if stack[-1] == "spin"]
    assert in_spin
    for stack in in_spin:
        assert stack[1] == "_start" and stack[-4:] == ("main", "aligned", "middle", "spin")
