#include "import/unwind/signal.h"

#include "import/unwind/expression.h"

bool signal_is_trampoline(Architecture architecture, const uint8_t *code, size_t size)
{
    const ArchitectureInfo *info = architecture_info(architecture);
    return info && size >= info->signal.code_size &&
           memcmp(code, info->signal.code, info->signal.code_size) == 0;
}

UnwindStep unwind_signal_frame(Unwinder *unwinder)
{
    const ArchitectureInfo *info = unwinder->architecture;
    uint64_t context =
        unwinder->registers.values[info->stack_pointer] + info->signal.context_offset;
    Registers saved = unwinder->registers; /* with those that the context lacks */
    unwinder->needed = 0;
    for (unsigned at = 0; at <= info->program_counter; at++) {
        unsigned number = info->signal.order ? info->signal.order[at] : at;
        if (!unwind_read(unwinder, context + at * sizeof(uint64_t), &saved.values[number]))
            return unwinder->needed ? UNWIND_OUT_OF_BYTES : UNWIND_BROKEN;
        saved.known |= 1ULL << number;
    }
    unwinder->registers = saved;
    unwinder->address = saved.values[info->program_counter];
    unwinder->interrupted = true;
    return UNWIND_STEPPED;
}
