/* The command that a recording starts. It is killed if we are. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

/* All zero is no command. */
typedef struct {
    pid_t pid;
    int gate; /* a socket: we write to let it exec, and it answers only if that fails */
    const char *program;
} Workload;

/* Makes its process, which waits. Call it from the main thread. If it is quiet, those of its
 * standard streams that are a terminal become /dev/null. */
MUST_USE Error *workload_prepare(Workload *workload, const StringVec *words, bool is_quiet);

MUST_USE Error *workload_start(Workload *workload);

/* Its entry in /proc stays until workload_wait. */
bool workload_has_ended(const Workload *workload);

/* Waits for its end, and returns its exit status as a shell gives it. One that was never started
 * ends at once. */
int workload_wait(Workload *workload);
