#include "verify/frame.h"

#include "binary/cfi.h"

enum {
    AARCH64_PROLOGUE = 64
}; /* bytes from the saving of x29 to its setting, at most */

static bool x86_64_has_frame(const CfiRow *row)
{
    if (row->cfa.kind == CFI_REGISTER)
        return row->cfa.base == X86_64_FRAME_POINTER;
    return cfi_saved_rule(row, X86_64_FRAME_POINTER) != NULL; /* a realigned stack */
}

/* Rows there keep to the stack pointer, so the code must tell when x29 is set. */
static bool aarch64_has_frame(Routine *routine, const CfiRow *row, uint64_t address)
{
    routine_sweep(routine);
    Blob code = binary_bytes(routine->binary, address);
    bool is_leaving =
        address % 4 == 0 && code.size &&
        scan_instruction(ARCHITECTURE_AARCH64, code.bytes, code.size, address).flow == FLOW_RETURN;
    return routine->frame_set_at && !is_leaving && cfi_saved_rule(row, AARCH64_FRAME_POINTER) &&
           routine->frame_set_at - address >= AARCH64_PROLOGUE;
}

FrameState frame_state(Routine *routine, uint64_t address)
{
    if (routine->kind == ROUTINE_STUB)
        return FRAME_ABSENT;
    const CfiRow *row = cfi_row(routine->binary, address);
    if (row && row->signal_frame)
        return FRAME_SIGNAL;
    if (!row)
        return FRAME_UNKNOWN;
    bool has_frame = routine_architecture(routine) == ARCHITECTURE_X86_64
                         ? x86_64_has_frame(row)
                         : aarch64_has_frame(routine, row, address);
    if (!has_frame && routine_architecture(routine) == ARCHITECTURE_AARCH64 &&
        !routine->frame_set_at && frame_is_open(routine, routine->start))
        return FRAME_UNKNOWN; /* a cold part, whose frame was set elsewhere */
    return has_frame ? FRAME_OWN : routine_is_go(routine) ? FRAME_UNKNOWN : FRAME_ABSENT;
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
