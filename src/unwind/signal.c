#include "unwind/signal.h"

#include "unwind/expression.h"

typedef struct {
    const char *code;
    size_t code_size;
    unsigned stack_pointer, program_counter;
    size_t context_offset; /* from the stack pointer to the first saved register */
    const uint8_t *order;  /* of the saved registers; NULL if it is DWARF's */
} SignalFrame;

static const SignalFrame signal_frames[ARCHITECTURE_COUNT] = {
    /* mov $15,%rax; syscall. The frame is a ucontext. */
    [ARCHITECTURE_X86_64] = {"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9, X86_64_STACK_POINTER,
                             X86_64_RETURN_ADDRESS, 40,
                             (const uint8_t[]){8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7,
                                               16}},
    /* mov x8,#139; svc #0. The frame is a siginfo and a ucontext. */
    [ARCHITECTURE_AARCH64] = {"\x68\x11\x80\xd2\x01\0\0\xd4", 8, AARCH64_STACK_POINTER,
                              AARCH64_PROGRAM_COUNTER, 128 + 176 + 8, NULL},
};

bool signal_is_trampoline(Architecture architecture, const uint8_t *code, size_t size)
{
    const SignalFrame *frame = &signal_frames[architecture];
    return frame->code && size >= frame->code_size &&
           memcmp(code, frame->code, frame->code_size) == 0;
}

UnwindStep unwind_signal_frame(Unwinder *unwinder)
{
    const SignalFrame *frame = &signal_frames[unwinder->architecture];
    uint64_t context = unwinder->registers.values[frame->stack_pointer] + frame->context_offset;
    Registers saved = {0};
    unwinder->needed = 0;
    for (unsigned at = 0; at <= frame->program_counter; at++) {
        unsigned number = frame->order ? frame->order[at] : at;
        if (!unwind_read(unwinder, context + at * sizeof(uint64_t), &saved.values[number]))
            return unwinder->needed ? UNWIND_OUT_OF_BYTES : UNWIND_BROKEN;
        saved.known |= 1ULL << number;
    }
    unwinder->registers = saved;
    unwinder->address = saved.values[frame->program_counter];
    unwinder->interrupted = true;
    return UNWIND_STEPPED;
}
