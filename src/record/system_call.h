/* What a blocked thread is doing, by /proc/PID/task/TID/syscall. */
#pragma once

#include "base/buffer.h"
#include "profile/core.h"

typedef struct {
    WaitCause cause; /* WAIT_CONDITION for any futex; WAIT_NONE if the call does not tell */
    uint64_t arguments[3];
    uint64_t stack_pointer, program_counter;
} SystemCall;

/* False if the thread runs, has gone, or may not be traced. `text` is for scratch. */
bool system_call_read(uint32_t pid, uint32_t tid, Buffer *text, SystemCall *call);
