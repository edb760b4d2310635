/* Why the kernel would not let us record, and what to do about it. */
#pragma once

#include "base/error.h"

/* What was asked for. Each needs more privilege than the one before. */
typedef enum {
    NEED_OWN_PROGRAMS,
    NEED_KERNEL,
    NEED_MACHINE,
} Need;

/* The facts that decide it. */
typedef struct {
    long paranoid;      /* kernel.perf_event_paranoid */
    bool is_filtered;   /* by seccomp */
    bool is_privileged; /* CAP_PERFMON or CAP_SYS_ADMIN */
} Permissions;

Permissions permissions_now(void);

/* `cause` is perf_event_open's errno value, and `what` what it was to record. */
ERROR_MAKER Error *refusal_explain(Permissions permissions, int cause, Need need, const char *what);
