/* What to record. */
#pragma once

#include "base/error.h"
#include "record/procfs.h"

/* Exactly one of the four is set, but a running command has its PID in `pids` too. */
typedef struct {
    const StringVec *command; /* a program to start, and its arguments */
    U32Vec pids;              /* with their threads and descendants */
    const char *cgroup;       /* a directory of the cgroup file system */
    bool is_machine;
} Target;

/* Adds the processes of a list of PIDs and names that commas separate. */
MUST_USE Error *target_add_processes(Target *target, const char *list);

/* Takes a directory, or a path as /proc/PID/cgroup gives it. The text lives in `storage`. */
MUST_USE Error *target_set_cgroup(Target *target, const char *path, Buffer *storage);

/* Replaces `pids` with the target's processes as they are now. */
void target_processes(const Target *target, U32Vec *pids);

/* The CPU time of those processes so far. */
CpuTime target_cpu_time(const Target *target);

/* Appends a few words that name the target. */
void target_describe(const Target *target, Buffer *out);

/* Appends one word for it, without a slash. */
void target_name(const Target *target, Buffer *out);

void target_free(Target *target);
