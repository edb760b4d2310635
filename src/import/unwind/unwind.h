/* One step up a stack: from a frame's registers and the dumped stack bytes to its caller's. */
#pragma once

#include "symbols/cfi.h"

typedef struct {
    uint64_t values[CFI_REGISTER_COUNT]; /* by DWARF number */
    uint64_t known;                      /* a bit for each */
} Registers;

typedef struct {
    const ArchitectureInfo *architecture;
    Registers registers;
    uint64_t address;      /* where the present frame is executing */
    bool interrupted;      /* `address` is an instruction's own, not a return address */
    uint64_t needed;       /* after UNWIND_OUT_OF_BYTES: the dump size that the step wanted */
    uint64_t address_bits; /* the others of a return address may hold a signature */
    uint64_t dump_start;
    const uint8_t *dump;
    size_t dump_size, prefetched;
} Unwinder;

typedef enum {
    UNWIND_STEPPED,
    UNWIND_OUTERMOST, /* the frame is a thread's entry point */
    UNWIND_TO_ZERO,   /* the return address is 0, as at the top of some fibers' stacks */
    UNWIND_OUT_OF_BYTES,
    UNWIND_BROKEN, /* the rule needs what is not known, or leads nowhere */
} UnwindStep;

/* Starts at a sample. `values` are its 64-bit little-endian user registers, one for each bit of
 * perf's `mask`; the dump starts at the stack pointer, and is not copied. Returns false if the
 * instruction or stack pointer is missing; the other registers can still be read. */
bool unwind_start(Unwinder *unwinder, const ArchitectureInfo *architecture, uint64_t mask,
                  const uint8_t *values, size_t values_size, const uint8_t *dump, size_t dump_size);

/* Goes to a return address, in a frame whose registers it has already. */
void unwind_return_to(Unwinder *unwinder, uint64_t address);

/* Steps by a CFI row. The unwinder moves only if the result is UNWIND_STEPPED. */
UnwindStep unwind_by_row(Unwinder *unwinder, const CfiRow *row);

/* Steps by the frame pointer, for code without CFI. */
UnwindStep unwind_by_frame_pointer(Unwinder *unwinder);

/* Whether the frame pointer points at this frame's saved frame pointer and return address. */
bool unwind_row_keeps_frame(const ArchitectureInfo *architecture, const CfiRow *row);

/* Follows frame pointers from the sampled one, `start`, to the present one, as the kernel did.
 * Returns whether they get there, and sets the number of return addresses that they pass. */
bool unwind_count_frames(Unwinder *unwinder, uint64_t start, size_t *count);

/* Steps out of a function that has not touched the stack, such as a PLT stub. */
UnwindStep unwind_frameless(Unwinder *unwinder);
