/* What call frame information says about a function's frame at one instruction. */
#pragma once

#include "import/callgraph/routine.h"

typedef enum {
    FRAME_UNKNOWN,
    FRAME_OWN,    /* the frame pointer is this function's */
    FRAME_ABSENT, /* it is still, or again, that of a caller */
    FRAME_SIGNAL, /* the trampoline that a signal handler returns to */
} FrameState;

/* For a return address, pass the byte before it. */
FrameState frame_state(Routine *routine, uint64_t address);

/* Whether an instruction that looks like the setting of a frame pointer, and ends at `address`,
 * really is that. */
bool frame_is_set_before(const Routine *routine, uint64_t address);

/* Whether the function has anything of its own on the stack there. A tail call leaves nothing, and
 * nor has a function anything at its entry. False if that is unknown. */
bool frame_is_open(const Routine *routine, uint64_t address);

/* Whether its return address is still, or again, in the link register. */
bool frame_returns_by_register(const Routine *routine, uint64_t address);
