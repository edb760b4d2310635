/* What /proc and /sys say of the running machine. A process can end at any moment, so a missing
 * file is no error. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/* The number in /proc/sys/kernel/NAME. */
long procfs_kernel_setting(const char *name, long otherwise);

/* Appends the numbers of a list such as "0-3,8" or "17\n18". */
void procfs_parse_list(const char *text, U32Vec *numbers);

/* These append to `numbers`. */
void procfs_processes(U32Vec *numbers);
void procfs_threads(uint32_t pid, U32Vec *numbers);

typedef struct {
    uint64_t user, kernel; /* clock ticks */
} CpuTime;

typedef struct {
    char name[64];
    char state; /* R, S, D, Z... */
    uint32_t parent;
    CpuTime time; /* its own, and that of the children that it has waited for */
} ProcessStat;

bool procfs_stat(uint32_t pid, ProcessStat *stat);

/* Replaces `text` with the command line, its words joined with spaces. */
void procfs_command_line(uint32_t pid, Buffer *text);
