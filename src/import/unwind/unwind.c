#include "import/unwind/unwind.h"

#include "base/cursor.h"
#include "import/unwind/expression.h"

static void set_register(Unwinder *unwinder, unsigned number, uint64_t value)
{
    unwinder->registers.values[number] = value;
    unwinder->registers.known |= 1ULL << number;
}

bool unwind_start(Unwinder *unwinder, const ArchitectureInfo *architecture, uint64_t mask,
                  const uint8_t *values, size_t values_size, const uint8_t *dump, size_t dump_size)
{
    const ArchitectureInfo *info = unwinder->architecture = architecture;
    unwinder->address_bits = info->address_bits;
    unwinder->registers.known = 0;
    unwinder->interrupted = true;
    unwinder->dump = dump;
    unwinder->dump_size = dump_size;
    unwinder->prefetched = 0;
    Cursor cursor = cursor_over(values, values_size, BYTE_ORDER == BIG_ENDIAN);
    for (mask &= ~(UINT64_MAX << info->perf_registers); mask; mask &= mask - 1) {
        unsigned number = (unsigned)__builtin_ctzll(mask);
        number = info->perf_order ? info->perf_order[number] : number;
        uint64_t value = cursor_u64(&cursor);
        if (number < CFI_REGISTER_COUNT && !cursor.overrun)
            set_register(unwinder, number,
                         info->word_size == sizeof value ? value : (uint32_t)value);
    }
    return unwind_register(unwinder, info->program_counter, &unwinder->address) &&
           unwind_register(unwinder, info->stack_pointer, &unwinder->dump_start);
}

void unwind_return_to(Unwinder *unwinder, uint64_t address)
{
    unwinder->address = address & unwinder->address_bits;
    unwinder->interrupted = false;
    set_register(unwinder, unwinder->architecture->program_counter, unwinder->address);
}

static inline bool apply_rule(Unwinder *unwinder, const CfiRule *rule, uint64_t cfa,
                              uint64_t *value)
{
    switch (rule->kind) {
    case CFI_AT_CFA:
        return unwind_read(unwinder, cfa + rule->offset, value);
    case CFI_REGISTER:
        if (!unwind_register(unwinder, rule->base, value))
            return false;
        *value += rule->offset;
        return true;
    case CFI_EXPRESSION:
        return unwind_evaluate(unwinder, rule, cfa, value);
    case CFI_AT_EXPRESSION:
        return unwind_evaluate(unwinder, rule, cfa, value) && unwind_read(unwinder, *value, value);
    default:
        return false;
    }
}

/* In an epilogue, gcc's rows still place a register in a slot that has been popped, and so lies
 * below the stack pointer. The register holds the caller's value again. */
static bool was_popped(const CfiRule *rule, uint64_t cfa, uint64_t stack_pointer)
{
    return rule->kind == CFI_AT_CFA && cfa + rule->offset < stack_pointer;
}

static void restore_registers(Unwinder *unwinder, const CfiRow *row, uint64_t cfa,
                              uint64_t stack_pointer)
{
    /* Every rule reads the callee's registers, so none is written until all are read. */
    uint64_t values[CFI_REGISTER_COUNT], restored = 0, lost = 0;
    for (size_t at = 0; at < row->saved_count; at++) {
        const CfiRule *rule = &row->saved[at];
        if (was_popped(rule, cfa, stack_pointer))
            continue;
        if (apply_rule(unwinder, rule, cfa, &values[rule->target]))
            restored |= 1ULL << rule->target;
        else
            lost |= 1ULL << rule->target;
    }
    unwinder->registers.known &= ~lost;
    for (; restored; restored &= restored - 1) {
        unsigned number = (unsigned)__builtin_ctzll(restored);
        set_register(unwinder, number, values[number]);
    }
}

/* A dump is never in the processor's cache, and each frame tells where the next is. */
static INLINED void read_ahead(Unwinder *unwinder, uint64_t stack_pointer)
{
    enum {
        CACHE_LINE = 64,
        READ_AHEAD = 1024
    };
    uint64_t offset = MIN(stack_pointer - unwinder->dump_start, unwinder->dump_size);
    size_t at = MAX(unwinder->prefetched, offset);
    for (; at < MIN(offset + READ_AHEAD, unwinder->dump_size); at += CACHE_LINE)
        __builtin_prefetch(unwinder->dump + at);
    unwinder->prefetched = at;
}

UnwindStep unwind_by_row(Unwinder *unwinder, const CfiRow *row)
{
    if (row->return_address.kind == CFI_UNDEFINED)
        return UNWIND_OUTERMOST;
    const ArchitectureInfo *info = unwinder->architecture;
    uint64_t stack_pointer = unwinder->registers.values[info->stack_pointer], cfa, caller;
    unwinder->needed = 0;
    read_ahead(unwinder, stack_pointer);
    if (!apply_rule(unwinder, &row->cfa, 0, &cfa) ||
        !apply_rule(unwinder, &row->return_address, cfa, &caller))
        return unwinder->needed ? UNWIND_OUT_OF_BYTES : UNWIND_BROKEN;

    /* The stack only shrinks. Just an interrupted function can be without a frame, and just a
     * signal can change stacks. */
    bool advances = cfa > stack_pointer || (cfa == stack_pointer && unwinder->interrupted);
    if (!advances && !row->signal_frame)
        return UNWIND_BROKEN;
    bool goes_nowhere = caller == unwinder->address && row->return_address.kind == CFI_REGISTER;
    if (!caller || goes_nowhere)
        return caller ? UNWIND_BROKEN : UNWIND_TO_ZERO;

    restore_registers(unwinder, row, cfa, stack_pointer);
    unwind_return_to(unwinder, caller);
    unwinder->interrupted = row->signal_frame;
    set_register(unwinder, info->stack_pointer, cfa);
    return UNWIND_STEPPED;
}

UnwindStep unwind_by_frame_pointer(Unwinder *unwinder)
{
    uint8_t frame_pointer = unwinder->architecture->frame_pointer;
    uint8_t word = unwinder->architecture->word_size;
    CfiRule saved = {.kind = CFI_AT_CFA, .target = frame_pointer, .offset = -2 * word};
    CfiRow row = {
        .cfa = {.kind = CFI_REGISTER,
                .base = frame_pointer,
                .offset = unwinder->architecture->frame_to_cfa},
        .return_address = {.kind = CFI_AT_CFA, .offset = -word},
        .saved = &saved,
        .saved_count = 1,
    };
    uint64_t frame;
    if (!unwind_register(unwinder, frame_pointer, &frame) || frame & (word - 1U))
        return UNWIND_BROKEN;
    return unwind_by_row(unwinder, &row);
}

UnwindStep unwind_frameless(Unwinder *unwinder)
{
    const ArchitectureInfo *info = unwinder->architecture;
    CfiRow row = {
        .cfa = {.kind = CFI_REGISTER, .base = info->stack_pointer, .offset = info->call_pushes},
        .return_address = {.kind = info->call_pushes ? CFI_AT_CFA : CFI_REGISTER,
                           .base = info->link_register,
                           .offset = -info->call_pushes},
    };
    return unwind_by_row(unwinder, &row);
}

bool unwind_row_keeps_frame(const ArchitectureInfo *architecture, const CfiRow *row)
{
    uint8_t frame_pointer = architecture->frame_pointer;
    if (!architecture->has_exact_cfi)
        return cfi_saved_rule(row, frame_pointer);
    /* The CFA of a realigned stack is an expression. */
    return !row->signal_frame && (row->cfa.kind != CFI_REGISTER || row->cfa.base == frame_pointer);
}

bool unwind_count_frames(Unwinder *unwinder, uint64_t start, size_t *count)
{
    uint64_t present, next;
    if (!unwind_register(unwinder, unwinder->architecture->frame_pointer, &present))
        return false;
    /* Only the last may lead down, to another stack. */
    for (*count = 0; start != present; start = next, ++*count)
        if (!unwind_read(unwinder, start, &next) || (next <= start && next != present))
            return false;
    return true;
}
