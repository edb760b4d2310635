/* What our recorder adds to the kernel's records for wall time. It comes as samples of an event of
 * its own, with a Probe as their raw data, and is never written to a file. */
#pragma once

#include <stdint.h>

/* Starts the name of an event that is recorded only to work out wall time. */
#define WALL_EVENT_PREFIX "wall:"
#define PROBE_EVENT_NAME WALL_EVENT_PREFIX "probe"

typedef enum {
    PROBE_CLOCK,   /* the recording was running at this time */
    PROBE_BLOCKED, /* the thread was blocked at the sample's stack */
    PROBE_COMMAND, /* the process's command line follows, with a NUL */
    PROBE_EXEC,    /* the process has just become another program */
} ProbeKind;

typedef struct {
    uint32_t kind;  /* ProbeKind */
    uint32_t cause; /* a WaitCause, by the system call; any futex gives WAIT_CONDITION */
    /* When the look at a thread began; the sample's time is when it ended. For a clock, the time
     * since which no wake-up was missed, or 0 if they are being missed. */
    uint64_t since;
    uint64_t arguments[3]; /* of the system call */
} Probe;
