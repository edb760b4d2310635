/* Threads put together by name, process or TID. */
#pragma once

#include "analysis/tree/analysis.h"

/* Appends the name with a * for each number that does not start or split a word: "worker-*". */
void thread_pool_name(const char *name, Buffer *out);

/* For each thread id, the last row of those that a GROUP_ value puts together. The caller frees. */
Id *thread_groups(const Profile *profile, uint32_t group);

/* A thread, a process or all threads of one name, for pickers and lists. */
typedef struct {
    const char *name; /* lives with the profile */
    uint32_t number;  /* TID or PID; 0 for a name */
    Id thread;        /* one of its rows */
    uint32_t threads;
    Amount amount;
} ThreadRow;

typedef VEC(ThreadRow) ThreadRows;

/* Replaces `rows`, heaviest first. `group` is a command, process or thread. With `filtered` the
 * amounts are those of the view; without, those of its event in the whole profile. */
void thread_list(const Analysis *analysis, uint32_t group, bool filtered, ThreadRows *rows);
