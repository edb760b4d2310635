#include "record/refusal.h"

#include "base/os/file.h"
#include "record/procfs.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

static uint64_t status_field(const Buffer *status, const char *name)
{
    const char *field = strstr(buffer_text(status), name);
    return field ? strtoull(field + strlen(name), NULL, 16) : 0;
}

Permissions permissions_now(void)
{
    const uint64_t sys_admin = 1ULL << 21, perfmon = 1ULL << 38;
    AUTO_BUFFER Buffer status = {0};
    read_pseudo_file(&status, "/proc/self/status");
    return (Permissions){
        .paranoid = procfs_kernel_setting("perf_event_paranoid", 2),
        .is_filtered = status_field(&status, "\nSeccomp:") != 0,
        .is_privileged = status_field(&status, "\nCapEff:") & (sys_admin | perfmon),
    };
}

static Error *explain_descriptors(const char *what)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return error_new("cannot record %s: it takes a descriptor for each thread, CPU and event, and "
                     "the limit is %ju. Raise it with `ulimit -n`, or record with --cgroup",
                     what, (uintmax_t)limit.rlim_cur);
}

Error *refusal_explain(Permissions permissions, int cause, Need need, const char *what)
{
    static const long levels[] = {[NEED_OWN_PROGRAMS] = 2, [NEED_KERNEL] = 1, [NEED_MACHINE] = 0};
    bool is_denied = cause == EACCES || cause == EPERM;
    if (cause == EMFILE || cause == ENFILE)
        return explain_descriptors(what);
    /* The kernel's own checks say EACCES. */
    if (permissions.is_filtered && (cause == EPERM || cause == ENOSYS))
        return error_new("cannot record %s: a seccomp filter blocks perf_event_open. Start the "
                         "container with --cap-add PERFMON, or record from its host with "
                         "`stackview record -p PID`",
                         what);
    if (is_denied && !permissions.is_privileged && permissions.paranoid > levels[need])
        return error_new("cannot record %s: kernel.perf_event_paranoid is %ld. Run\n"
                         "  sudo sysctl kernel.perf_event_paranoid=%ld\n"
                         "or run stackview under sudo",
                         what, permissions.paranoid, levels[need]);
    if (is_denied && !permissions.is_privileged)
        return error_new("cannot record %s: it belongs to another user, or may not be traced; run "
                         "stackview under sudo",
                         what);
    if (is_denied)
        return error_new("cannot record %s: a security policy or a user namespace forbids it "
                         "(%s); record from the host, outside any sandbox",
                         what, strerror(cause));
    if (cause == ENOSYS)
        return error_new("cannot record %s: this kernel or sandbox has no perf_event_open", what);
    if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == EINVAL)
        return error_new("cannot record %s: this machine cannot sample it. Virtual machines often "
                         "have no hardware counters; cpu-clock works everywhere",
                         what);
    return error_system(cause, "cannot record %s", what);
}
