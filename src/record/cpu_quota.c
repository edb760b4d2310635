#include "record/cpu_quota.h"

#include "base/memory.h"
#include "base/os/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Without a quota, version 2 has "max" and version 1 has -1. */
static double quota_in(const char *directory)
{
    AUTO_BUFFER Buffer quota = {0}, period = {0};
    if (!read_pseudo_file(&quota, "%s/cpu.max", directory)) {
        read_pseudo_file(&quota, "%s/cpu.cfs_quota_us", directory);
        read_pseudo_file(&period, "%s/cpu.cfs_period_us", directory);
    }
    char *rest;
    double allowed = strtod(buffer_text(&quota), &rest);
    double length = strtod(period.length ? buffer_text(&period) : rest, NULL);
    return allowed > 0 && length > 0 ? 1000 * allowed / length : UINT32_MAX;
}

/* A group's ancestors limit it too. Inside a container the path may not exist, and then the root is
 * the container's own group. */
uint32_t cpu_quota_find(const char *cgroups, const char *root)
{
    double least = UINT32_MAX;
    AUTO_FREE char *copy = string_copy(cgroups);
    for (char *rest = copy, *path; (path = strsep(&rest, "\n"));) {
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path)
            continue;
        AUTO_FREE char *directory = string_format("%s/%s%s/", root, controllers, path);
        for (char *end; (end = strrchr(directory + strlen(root), '/'));) {
            *end = '\0';
            double quota = quota_in(directory);
            least = MIN(least, quota);
        }
    }
    return least < UINT32_MAX ? (uint32_t)least : 0;
}

uint32_t cpu_quota_of_process(uint32_t pid)
{
    AUTO_BUFFER Buffer cgroups = {0};
    read_pseudo_file(&cgroups, "/proc/%" PRIu32 "/cgroup", pid);
    return cpu_quota_find(buffer_text(&cgroups), "/sys/fs/cgroup");
}
