#include "import/callgraph/frame.h"

#include "symbols/cfi.h"

enum {
    LOOK_BACK = 24, /* instructions in a prologue or epilogue, at most */
};

static bool has_frame(Routine *routine, const CfiRow *row, uint64_t address)
{
    const ArchitectureInfo *info = routine_architecture(routine);
    bool is_saved = cfi_saved_rule(row, info->frame_pointer);
    if (info->has_exact_cfi) /* the CFA of a realigned stack is an expression */
        return row->cfa.kind == CFI_REGISTER ? row->cfa.base == info->frame_pointer : is_saved;

    /* The instructions just before decide, where they can. */
    const uint8_t *bytes = binary_bytes(routine->binary, routine->start).bytes;
    uint64_t size = info->instruction_size, offset = (address - routine->start) / size * size;
    for (int count = 0; count < LOOK_BACK && offset; count++) {
        offset -= size;
        Scanned before = info->scan(bytes + offset, size, 0);
        if (before.landmark == LANDMARK_SET_FRAME)
            return true;
        if (before.landmark == LANDMARK_SAVE_FRAME || before.landmark == LANDMARK_RESTORE_FRAME)
            return false;
        if (before.flow != FLOW_NEXT)
            break;
    }
    routine_sweep(routine);
    bool is_cold_part = frame_is_open(routine, routine->start);
    return (routine->frame_set_at || is_cold_part) && is_saved;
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
    if (has_frame(routine, row, address))
        return FRAME_OWN;
    return frame_is_open(routine, address) && routine_is_go(routine) ? FRAME_UNKNOWN : FRAME_ABSENT;
}

bool frame_is_set_before(const Routine *routine, uint64_t address)
{
    const ArchitectureInfo *info = routine_architecture(routine);
    if (!info->has_exact_cfi)
        return true;
    const CfiRow *row = cfi_row(routine->binary, address);
    return !row || row->cfa.base != info->stack_pointer || row->cfa.kind != CFI_REGISTER ||
           routine_is_go(routine);
}

bool frame_is_open(const Routine *routine, uint64_t address)
{
    const CfiRow *row = cfi_row(routine->binary, address);
    const ArchitectureInfo *info = routine_architecture(routine);
    return row && row->cfa.kind == CFI_REGISTER &&
           (row->cfa.base != info->stack_pointer || row->cfa.offset != info->call_pushes);
}

bool frame_returns_by_register(const Routine *routine, uint64_t address)
{
    const CfiRow *row = cfi_row(routine->binary, address);
    return row ? row->return_address.kind == CFI_REGISTER : routine->kind == ROUTINE_STUB;
}
