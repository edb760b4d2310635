/* The trampoline that a signal handler returns to, which often has no CFI. */
#pragma once

#include "import/unwind/unwind.h"

/* Whether this code starts with the system call rt_sigreturn. */
bool signal_is_trampoline(Architecture architecture, const uint8_t *code, size_t size);

/* Steps from the trampoline to the interrupted code, by the context that the kernel saved. */
UnwindStep unwind_signal_frame(Unwinder *unwinder);
