#include "unwind/unwind.h"

#include "base/cursor.h"
#include "unwind/expression.h"

typedef struct {
    uint8_t program_counter, stack_pointer, frame_pointer;
    uint64_t address_bits; /* pointer authentication signs the bits above these */
} Conventions;

static const Conventions conventions[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_X86_64] = {X86_64_RETURN_ADDRESS, X86_64_STACK_POINTER, X86_64_FRAME_POINTER,
                             UINT64_MAX},
    [ARCHITECTURE_AARCH64] = {AARCH64_PROGRAM_COUNTER, AARCH64_STACK_POINTER, AARCH64_FRAME_POINTER,
                              (1ULL << 48) - 1},
};

/* perf numbers x86 registers ax bx cx dx si di bp sp ip, flags and six segments, r8 to r15. */
static unsigned dwarf_number(Architecture architecture, unsigned perf_number)
{
    static const uint8_t x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, 16};
    if (architecture == ARCHITECTURE_AARCH64)
        return perf_number;
    if (perf_number < COUNT_OF(x86_64))
        return x86_64[perf_number];
    return perf_number >= 16 && perf_number < 24 ? perf_number - 8 : CFI_REGISTER_COUNT;
}

static void set_register(Unwinder *unwinder, unsigned number, uint64_t value)
{
    unwinder->registers.values[number] = value;
    unwinder->registers.known |= 1ULL << number;
}

bool unwind_start(Unwinder *unwinder, Architecture architecture, uint64_t mask,
                  const uint8_t *values, size_t values_size, const uint8_t *dump, size_t dump_size)
{
    if (architecture == ARCHITECTURE_OTHER)
        return false;
    unwinder->architecture = architecture;
    unwinder->registers.known = 0;
    unwinder->interrupted = true;
    unwinder->dump = dump;
    unwinder->dump_size = dump_size;
    Cursor cursor = cursor_over(values, values_size, BYTE_ORDER == BIG_ENDIAN);
    for (; mask; mask &= mask - 1) {
        unsigned number = dwarf_number(architecture, (unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_u64(&cursor);
        if (number < CFI_REGISTER_COUNT && !cursor.overrun)
            set_register(unwinder, number, value);
    }
    const Conventions *names = &conventions[architecture];
    return unwind_register(unwinder, names->program_counter, &unwinder->address) &&
           unwind_register(unwinder, names->stack_pointer, &unwinder->dump_start);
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

UnwindStep unwind_by_row(Unwinder *unwinder, const CfiRow *row)
{
    if (row->return_address.kind == CFI_UNDEFINED)
        return UNWIND_OUTERMOST;
    const Conventions *names = &conventions[unwinder->architecture];
    uint64_t stack_pointer = unwinder->registers.values[names->stack_pointer], cfa, caller;
    unwinder->needed = 0;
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
        return UNWIND_BROKEN;

    restore_registers(unwinder, row, cfa, stack_pointer);
    unwinder->address = caller & names->address_bits;
    unwinder->interrupted = row->signal_frame;
    set_register(unwinder, names->stack_pointer, cfa);
    set_register(unwinder, names->program_counter, unwinder->address);
    return UNWIND_STEPPED;
}

/* On both architectures the frame pointer points at the caller's, followed by the return address.
 */
UnwindStep unwind_by_frame_pointer(Unwinder *unwinder)
{
    uint8_t frame_pointer = conventions[unwinder->architecture].frame_pointer;
    CfiRule saved = {.kind = CFI_AT_CFA, .target = frame_pointer, .offset = -16};
    CfiRow row = {
        .cfa = {.kind = CFI_REGISTER, .base = frame_pointer, .offset = 16},
        .return_address = {.kind = CFI_AT_CFA, .offset = -8},
        .saved = &saved,
        .saved_count = 1,
    };
    uint64_t frame;
    if (!unwind_register(unwinder, frame_pointer, &frame) || frame % sizeof frame)
        return UNWIND_BROKEN;
    return unwind_by_row(unwinder, &row);
}

UnwindStep unwind_frameless(Unwinder *unwinder)
{
    static const CfiRow rows[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X86_64] =
            {
                .cfa = {.kind = CFI_REGISTER, .base = X86_64_STACK_POINTER, .offset = 8},
                .return_address = {.kind = CFI_AT_CFA, .offset = -8},
            },
        [ARCHITECTURE_AARCH64] =
            {
                .cfa = {.kind = CFI_REGISTER, .base = AARCH64_STACK_POINTER},
                .return_address = {.kind = CFI_REGISTER, .base = AARCH64_LINK_REGISTER},
            },
    };
    return unwind_by_row(unwinder, &rows[unwinder->architecture]);
}
