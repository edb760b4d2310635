#include "record/counters.h"

#include "arch/architecture.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "input/records/probe.h"
#include "record/refusal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LARGEST_RING = 8 << 20, /* a quarter of a second of default samples */
    SMALLEST_RING = 128 << 10,
    ALL_RINGS = 256 << 20,
    ATTACH_ROUNDS = 8,
};

/* Opens a counter on ourselves. Returns an errno value. */
static int try_on_self(struct perf_event_attr attributes)
{
    int descriptor = perf_event_open(attributes, 0, -1, 0);
    return descriptor < 0 ? errno : close(descriptor);
}

static int try_generic(uint32_t type, uint64_t config)
{
    return try_on_self((struct perf_event_attr){.type = type,
                                                .config = config,
                                                .sample_period = 1000000,
                                                .disabled = 1,
                                                .exclude_kernel = 1});
}

bool counters_have_pmu(void)
{
    return !try_generic(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

int counters_try_clock(void)
{
    return try_generic(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

static bool counts_faults(const EventSpec *spec)
{
    return spec->type == PERF_TYPE_SOFTWARE && (spec->config == PERF_COUNT_SW_PAGE_FAULTS ||
                                                spec->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                                spec->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct perf_event_attr attributes_of(const EventSpec *spec, Sampling sampling)
{
    const ArchitectureInfo *host = architecture_info(architecture_of_host());
    uint64_t registers = host ? host->perf_sampled : 0;
    bool is_sided = spec->wants_user || spec->wants_kernel;
    return (struct perf_event_attr){
        .type = spec->type,
        .config = spec->config,
        .freq = !spec->samples_all,
        .sample_period = spec->samples_all ? 1 : sampling.frequency,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN | (spec->format ? PERF_SAMPLE_RAW : 0) |
                       (counts_faults(spec) ? PERF_SAMPLE_ADDR : 0) |
                       (registers ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = registers,
        .sample_stack_user = registers ? (sampling.stack_size + 7) & ~7U : 0,
        .sample_max_stack = (uint16_t)procfs_kernel_setting("perf_event_max_stack", 0),
        .exclude_user = is_sided && !spec->wants_user,
        .exclude_kernel = is_sided && !spec->wants_kernel,
        .exclude_callchain_kernel = is_sided && !spec->wants_kernel,
        .precise_ip = spec->precise & 3,
        .disabled = 1,
        .sample_id_all = 1,
        /* What the samples need to be understood. One counter on each CPU keeps these. */
        .mmap = 1,
        .mmap2 = 1,
        .build_id = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .context_switch = sampling.has_off_cpu || sampling.has_wall,
    };
}

static bool fires_only_in_kernel(const EventSpec *spec)
{
    return spec->format ||
           (spec->type == PERF_TYPE_SOFTWARE && (spec->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 spec->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

/* Settles for what this kernel knows and this user may see. */
static Error *add_event(Counters *counters, const EventSpec *spec, Sampling sampling)
{
    struct perf_event_attr attributes = attributes_of(spec, sampling);
    bool needs_kernel = spec->wants_kernel || fires_only_in_kernel(spec);
    for (int cause; (cause = try_on_self(attributes));) {
        if (cause == EINVAL && attributes.build_id) {
            attributes.build_id = 0; /* before Linux 5.12 */
        } else if ((cause == EACCES || cause == EPERM) && !needs_kernel &&
                   !attributes.exclude_kernel) {
            attributes.exclude_kernel = attributes.exclude_callchain_kernel = 1;
            counters->hides_kernel = true;
        } else if (spec->is_for_wall) {
            return NULL;
        } else {
            return refusal_explain(permissions_now(), cause,
                                   needs_kernel ? NEED_KERNEL : NEED_OWN_PROGRAMS, spec->name);
        }
    }
    const char *side = attributes.exclude_kernel ? "u" : attributes.exclude_user ? "k" : "";
    const char *colon = (*side || spec->precise) && !spec->is_of_core_type ? ":" : "";
    char *name = string_format("%s%s%s%s%.*s", spec->is_for_wall ? WALL_EVENT_PREFIX : "",
                               spec->name, colon, side, (int)spec->precise, "ppp");
    counters->wants_data |= counts_faults(spec);
    vec_push(&counters->events, (CountedEvent){spec, attributes, name});
    return NULL;
}

static void close_rings(Counters *counters)
{
    VEC_EACH (ring, &counters->rings)
        ring_close(ring);
    vec_free(&counters->rings);
}

static Error *open_rings(Counters *counters)
{
    AUTO_BUFFER Buffer online = {0};
    AUTO_VEC U32Vec cpus = {0};
    read_pseudo_file(&online, "/sys/devices/system/cpu/online");
    procfs_parse_list(buffer_text(&online), &cpus);
    if (!cpus.count)
        return error_new("cannot list the CPUs in /sys/devices/system/cpu/online; mount /sys");
    counters->cpus = (uint32_t)cpus.count;
    size_t count = cpus.count * (vec_last(&counters->events).spec->is_for_wall ? 2 : 1);
    size_t size = LARGEST_RING;
    while (size > SMALLEST_RING && size * count > ALL_RINGS)
        size /= 2;
    for (;; size /= 2) {
        int cause = 0;
        for (size_t at = 0; at < count && !cause; at++) {
            vec_resize(&counters->rings, at + 1);
            cause = ring_open(&vec_last(&counters->rings), cpus.items[at % cpus.count], size);
        }
        if (!cause)
            return NULL;
        if (vec_last(&counters->rings).descriptor < 0)
            return refusal_explain(permissions_now(), cause, NEED_OWN_PROGRAMS, "anything");
        close_rings(counters);
        if (size == SMALLEST_RING)
            return error_new("cannot lock %d KB of memory for each CPU's samples. Stop your other "
                             "recordings, raise `ulimit -l` or kernel.perf_event_mlock_kb, or run "
                             "stackview under sudo",
                             SMALLEST_RING >> 10);
    }
}

/* Opens every event on every CPU for a thread, a cgroup's descriptor or -1. Returns an errno value.
 */
static int open_for(Counters *counters, const Target *target, int subject)
{
    for (uint32_t cpu = 0; cpu < counters->cpus; cpu++) {
        bool is_first = true;
        VEC_EACH (event, &counters->events) {
            const Ring *ring =
                &counters->rings.items[cpu + (event->spec->is_for_wall ? counters->cpus : 0)];
            struct perf_event_attr attributes = event->attributes;
            attributes.inherit = target->pids.count > 0;
            attributes.enable_on_exec = target->command != NULL;
            attributes.mmap_data = is_first && counters->wants_data;
            if (!is_first)
                attributes.mmap = attributes.mmap2 = attributes.build_id = attributes.comm =
                    attributes.comm_exec = attributes.task = attributes.context_switch = 0;
            int descriptor = perf_event_open(attributes, subject, (int)ring->cpu,
                                             target->cgroup ? PERF_FLAG_PID_CGROUP : 0);
            if (descriptor < 0 && errno == ENOENT && event->spec->is_of_core_type)
                continue;
            if (descriptor < 0)
                return errno;
            vec_push(&counters->counters,
                     (Counter){descriptor, (uint32_t)(event - counters->events.items)});
            uint64_t id;
            if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0 ||
                ioctl(descriptor, (unsigned)PERF_EVENT_IOC_ID, &id) != 0)
                return errno;
            map_put(&counters->numbers, id, (uint32_t)counters->counters.count);
            is_first = false;
        }
    }
    return 0;
}

/* Opens counters for the threads that are not in `seen`. Returns an errno value. */
static int attach_new_threads(Counters *counters, const Target *target, Map *seen)
{
    AUTO_VEC U32Vec pids = {0}, tids = {0};
    target_processes(target, &pids);
    VEC_EACH (pid, &pids) {
        tids.count = 0;
        procfs_threads(*pid, &tids);
        VEC_EACH (tid, &tids) {
            if (map_get(seen, *tid))
                continue;
            map_put(seen, *tid, 1);
            int cause = open_for(counters, target, (int)*tid);
            if (cause == EACCES || cause == EPERM)
                counters->refused += *tid == *pid;
            else if (cause && cause != ESRCH)
                return cause;
        }
    }
    return 0;
}

/* A thread may start another just before it gets its counters, so look again until none is new.
 * One that is new may have inherited them after all. */
static int attach(Counters *counters, const Target *target)
{
    SCOPED(map_free) Map seen = {0};
    for (int round = 0; round < ATTACH_ROUNDS; round++) {
        size_t before = seen.count;
        int cause = attach_new_threads(counters, target, &seen);
        if (cause)
            return cause;
        if (seen.count == before)
            break;
        counters->may_overlap = round > 0;
    }
    return counters->counters.count ? 0 : counters->refused ? EACCES : ESRCH;
}

static int open_target(Counters *counters, const Target *target)
{
    if (target->command)
        return open_for(counters, target, (int)target->pids.items[0]);
    if (target->is_machine)
        return open_for(counters, target, -1);
    if (!target->cgroup)
        return attach(counters, target);
    int directory = open(target->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int cause = directory < 0 ? errno : open_for(counters, target, directory);
    if (directory >= 0)
        close(directory);
    return cause;
}

Error *counters_open(Counters *counters, const Target *target, const EventSpecs *specs,
                     Sampling sampling)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    VEC_EACH (spec, &specs->list)
        TRY(add_event(counters, spec, sampling));
    TRY(open_rings(counters));
    int cause = open_target(counters, target);
    if (!cause)
        return NULL;
    AUTO_BUFFER Buffer what = {0};
    target_describe(target, &what);
    if (cause == ESRCH)
        return error_new("cannot record %s: it has ended", buffer_text(&what));
    if (target->cgroup && (cause == EBADF || cause == ENOENT))
        return error_new("cannot record %s: it is not of the hierarchy that has the perf_event "
                         "controller; name its path in cgroup v2",
                         buffer_text(&what));
    return refusal_explain(permissions_now(), cause,
                           target->pids.count ? NEED_OWN_PROGRAMS : NEED_MACHINE,
                           buffer_text(&what));
}

void counters_enable(const Counters *counters, bool enable)
{
    VEC_EACH (counter, &counters->counters)
        ioctl(counter->descriptor, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counters_enable_wall(const Counters *counters, bool enable)
{
    VEC_EACH (counter, &counters->counters)
        if (counters->events.items[counter->event].spec->is_for_wall)
            ioctl(counter->descriptor, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool counters_have_ended(Counters *counters)
{
    for (; counters->first_living < counters->counters.count; counters->first_living++) {
        struct pollfd state = {.fd = counters->counters.items[counters->first_living].descriptor};
        if (poll(&state, 1, 0) <= 0 || !(state.revents & POLLHUP))
            return false;
    }
    return true;
}

void counters_close(Counters *counters)
{
    VEC_EACH (counter, &counters->counters)
        close(counter->descriptor);
    VEC_EACH (event, &counters->events)
        free(event->name);
    close_rings(counters);
    vec_free(&counters->counters);
    vec_free(&counters->events);
    map_free(&counters->numbers);
}
