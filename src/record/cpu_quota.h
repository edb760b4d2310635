/* The limit that cgroups put on a process's CPU time, as a container's --cpus does. */
#pragma once

#include <stdint.h>

/* In thousandths of a CPU, or 0 if there is none. `cgroups` is the text of /proc/PID/cgroup, and
 * `root` is where the cgroup file systems are mounted. */
uint32_t cpu_quota_find(const char *cgroups, const char *root);

uint32_t cpu_quota_of_process(uint32_t pid);
