#include "verify/frame.h"

#include "binary/cfi.h"

enum {
    LOOK_BACK = 24, /* instructions in an aarch64 prologue or epilogue, at most */
};

static bool x86_64_has_frame(const CfiRow *row)
{
    if (row->cfa.kind == CFI_REGISTER)
        return row->cfa.base == X86_64_FRAME_POINTER;
    return cfi_saved_rule(row, X86_64_FRAME_POINTER) != NULL; /* a realigned stack */
}

/* Rows there say that x29 is saved, not that it is set, and clang's may be late in a prologue and
 * silent in an epilogue. So the instructions just before decide, where they can. */
static bool aarch64_has_frame(Routine *routine, const CfiRow *row, uint64_t address)
{
    const uint8_t *bytes = binary_bytes(routine->binary, routine->start).bytes;
    uint64_t offset = (address - routine->start) & ~(uint64_t)3;
    for (int count = 0; count < LOOK_BACK && offset; count++) {
        offset -= 4;
        Scanned before = scan_instruction(ARCHITECTURE_AARCH64, bytes + offset, 4, 0);
        if (before.landmark == LANDMARK_SET_FRAME)
            return true;
        if (before.landmark == LANDMARK_SAVE_FRAME || before.landmark == LANDMARK_RESTORE_FRAME)
            return false;
        if (before.flow != FLOW_NEXT)
            break;
    }
    routine_sweep(routine);
    bool is_cold_part = frame_is_open(routine, routine->start);
    return (routine->frame_set_at || is_cold_part) && cfi_saved_rule(row, AARCH64_FRAME_POINTER);
}

FrameState frame_state(Routine *routine, uint64_t address)
{
    if (routine->kind == ROUTINE_STUB)
        return FRAME_ABSENT;
    const CfiRow *row = cfi_row(routine->binary, address);
    if (!row)
        return FRAME_UNKNOWN;
    if (row->signal_frame)
        return FRAME_SIGNAL;
    if (routine_architecture(routine) == ARCHITECTURE_X86_64
            ? x86_64_has_frame(row)
            : aarch64_has_frame(routine, row, address))
        return FRAME_OWN;
    return frame_is_open(routine, address) && routine_is_go(routine) ? FRAME_UNKNOWN : FRAME_ABSENT;
}

bool frame_is_set_before(const Routine *routine, uint64_t address)
{
    if (routine_architecture(routine) != ARCHITECTURE_X86_64)
        return true;
    const CfiRow *row = cfi_row(routine->binary, address);
    return !row || row->cfa.base != X86_64_STACK_POINTER || row->cfa.kind != CFI_REGISTER ||
           routine_is_go(routine);
}

bool frame_is_open(const Routine *routine, uint64_t address)
{
    const CfiRow *row = cfi_row(routine->binary, address);
    if (!row || row->cfa.kind != CFI_REGISTER)
        return false;
    if (routine_architecture(routine) == ARCHITECTURE_X86_64)
        return row->cfa.base != X86_64_STACK_POINTER || row->cfa.offset != 8;
    return row->cfa.base != AARCH64_STACK_POINTER || row->cfa.offset != 0;
}
