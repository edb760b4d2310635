#include "record/target.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    KERNEL_NAME_LENGTH = 15 /* the kernel cuts a process's name to this */
};

static void add_pid(Target *target, uint32_t pid)
{
    VEC_EACH (known, &target->pids)
        if (*known == pid)
            return;
    vec_push(&target->pids, pid);
}

/* A thread's number stands for its process. */
static Error *add_by_number(Target *target, const char *number)
{
    if (strlen(number) > 10 || strtoull(number, NULL, 10) - 1 >= INT32_MAX)
        return error_usage("-p takes PIDs from 1 to %d, or names, not '%s'", INT32_MAX, number);
    AUTO_BUFFER Buffer status = {0};
    read_pseudo_file(&status, "/proc/%llu/status", strtoull(number, NULL, 10));
    const char *group = strstr(buffer_text(&status), "\nTgid:");
    if (!group)
        return error_new("there is no process %s", number);
    add_pid(target, (uint32_t)strtoul(group + strlen("\nTgid:"), NULL, 10));
    return NULL;
}

static bool has_name(uint32_t pid, const char *name)
{
    ProcessStat stat;
    if (pid == (uint32_t)getpid() || !procfs_stat(pid, &stat) || stat.state == 'Z')
        return false;
    AUTO_BUFFER Buffer words = {0};
    read_pseudo_file(&words, "/proc/%" PRIu32 "/cmdline", pid);
    return strncmp(stat.name, name, KERNEL_NAME_LENGTH) == 0 ||
           strcmp(path_base_name(buffer_text(&words)), name) == 0;
}

static Error *add_by_name(Target *target, const char *name)
{
    AUTO_VEC U32Vec pids = {0};
    procfs_processes(&pids);
    bool found = false;
    VEC_EACH (pid, &pids) {
        if (has_name(*pid, name)) {
            add_pid(target, *pid);
            found = true;
        }
    }
    return found ? NULL : error_new("there is no process named %s; `ps -e` lists the names", name);
}

Error *target_add_processes(Target *target, const char *list)
{
    for (const char *at = list;; at++) {
        AUTO_FREE char *word = string_copy_n(at, strcspn(at, ","));
        if (!*word || *word == '-')
            return error_usage("-p takes PIDs or names with commas between them, not '%s'", list);
        /* `pidof` puts spaces between its numbers, and `pgrep` newlines. */
        if (word[strspn(word, "0123456789 \n")]) {
            TRY(add_by_name(target, word));
        } else {
            char *rest, *copy = word;
            for (const char *number; (number = strtok_r(copy, " \n", &rest)); copy = NULL)
                TRY(add_by_number(target, number));
        }
        at += strcspn(at, ",");
        if (!*at)
            return NULL;
    }
}

Error *target_set_cgroup(Target *target, const char *path, Buffer *storage)
{
    static const char *const roots[] = {"/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/",
                                        "/sys/fs/cgroup/", ""};
    for (size_t at = 0; *path && at < COUNT_OF(roots); at++) {
        AUTO_FREE char *members = string_format("%s%s/cgroup.procs", roots[at], path);
        if (access(members, F_OK) == 0) {
            buffer_format(storage, "%s%s", roots[at], path + (*roots[at] && *path == '/'));
            target->cgroup = buffer_text(storage);
            return NULL;
        }
    }
    return error_new("there is no cgroup %s; /proc/PID/cgroup names that of a process", path);
}

static void add_cgroup_members(const char *directory, U32Vec *pids)
{
    AUTO_BUFFER Buffer text = {0}, pattern = {0};
    read_pseudo_file(&text, "%s/cgroup.procs", directory);
    procfs_parse_list(buffer_text(&text), pids);
    /* systemd puts backslashes in names. */
    for (const char *at = directory; *at; at++)
        buffer_format(&pattern, strchr("\\*?[", *at) ? "\\%c" : "%c", *at);
    buffer_add(&pattern, "/*/");
    glob_t below = {0};
    if (glob(buffer_text(&pattern), GLOB_NOSORT, NULL, &below) == 0)
        for (size_t at = 0; at < below.gl_pathc; at++)
            add_cgroup_members(below.gl_pathv[at], pids);
    globfree(&below);
}

static void add_families(const U32Vec *roots, U32Vec *pids)
{
    enum {
        DEEPEST = 4096 /* a PID that is reused while we read could make a circle */
    };
    AUTO_VEC U32Vec all = {0};
    procfs_processes(&all);
    SCOPED(map_free) Map parents = {0};
    ProcessStat stat;
    VEC_EACH (pid, &all)
        if (*pid != (uint32_t)getpid() && procfs_stat(*pid, &stat) && stat.parent)
            map_put(&parents, *pid, stat.parent);
    VEC_EACH (root, roots)
        map_put(&parents, *root, UINT32_MAX);
    VEC_EACH (pid, &all) {
        uint32_t above = *pid;
        for (int depth = 0; above && above != UINT32_MAX && depth < DEEPEST; depth++)
            above = map_get(&parents, above);
        if (above == UINT32_MAX)
            vec_push(pids, *pid);
    }
}

void target_processes(const Target *target, U32Vec *pids)
{
    pids->count = 0;
    if (target->is_machine)
        procfs_processes(pids);
    else if (target->cgroup)
        add_cgroup_members(target->cgroup, pids);
    else
        add_families(&target->pids, pids);
}

CpuTime target_cpu_time(const Target *target)
{
    AUTO_VEC U32Vec pids = {0};
    target_processes(target, &pids);
    CpuTime sum = {0};
    ProcessStat stat;
    VEC_EACH (pid, &pids)
        if (procfs_stat(*pid, &stat))
            sum = (CpuTime){sum.user + stat.time.user, sum.kernel + stat.time.kernel};
    return sum;
}

void target_describe(const Target *target, Buffer *out)
{
    enum {
        MOST_NAMED = 3
    };
    if (target->command) {
        VEC_EACH (word, target->command)
            buffer_format(out, "%s%s", word == target->command->items ? "" : " ", *word);
    } else if (target->cgroup) {
        buffer_format(out, "the cgroup %s", target->cgroup);
    } else if (target->is_machine) {
        buffer_add(out, "the whole machine");
    } else {
        for (size_t at = 0; at < MIN(target->pids.count, MOST_NAMED); at++) {
            ProcessStat stat = {0};
            procfs_stat(target->pids.items[at], &stat);
            buffer_format(out, "%s%s (%" PRIu32 ")", at ? ", " : "", stat.name,
                          target->pids.items[at]);
        }
        if (target->pids.count > MOST_NAMED)
            buffer_format(out, " and %zu more", target->pids.count - MOST_NAMED);
    }
}

void target_name(const Target *target, Buffer *out)
{
    ProcessStat stat = {.name = "machine"};
    if (target->pids.count)
        procfs_stat(target->pids.items[0], &stat);
    const char *name = target->command ? target->command->items[0] : target->cgroup;
    buffer_add(out, path_base_name(name ? name : stat.name));
}

void target_free(Target *target)
{
    vec_free(&target->pids);
}
