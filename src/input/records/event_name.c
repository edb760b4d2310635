#include "input/records/event_name.h"

#include "input/records/format.h"

#include <inttypes.h>

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static bool add_cache_name(Buffer *out, uint32_t config)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const accesses[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    uint32_t cache = config & 0xff, access = config >> 8 & 0xff, missed = config >> 16;
    if (cache >= COUNT_OF(caches) || access >= COUNT_OF(accesses) || missed > 1)
        return false;
    buffer_format(out, "%s-%s", caches[cache], accesses[access][missed]);
    return true;
}

static void add_base_name(Buffer *out, uint32_t type, uint64_t config)
{
    uint32_t low = (uint32_t)config, unit = (uint32_t)(config >> 32);
    if (type == EVENT_TYPE_HARDWARE && low < COUNT_OF(hardware_names) && unit)
        buffer_format(out, "pmu%" PRIu32 "/%s/", unit, hardware_names[low]);
    else if (type == EVENT_TYPE_HARDWARE && low < COUNT_OF(hardware_names))
        buffer_add(out, hardware_names[low]);
    else if (type == EVENT_TYPE_SOFTWARE && config < COUNT_OF(software_names))
        buffer_add(out, software_names[config]);
    else if (type == EVENT_TYPE_TRACEPOINT)
        buffer_format(out, "tracepoint-%" PRIu64, config);
    else if (type == EVENT_TYPE_RAW)
        buffer_format(out, "r%" PRIx64, config);
    else if (type != EVENT_TYPE_CACHE || unit || !add_cache_name(out, low))
        buffer_format(out, "pmu%" PRIu32 "/config=0x%" PRIx64 "/", type, config);
}

void event_name_generic(Buffer *out, const PerfEvent *event, bool excludes_user)
{
    add_base_name(out, event->type, event->config);
    const char *side = event->excludes_kernel ? "u" : excludes_user ? "k" : "";
    if (*side || event->precise_ip)
        buffer_format(out, ":%s%.*s", side, (int)event->precise_ip, "ppp");
}

bool event_name_parse(const char *name, uint32_t *type, uint64_t *config)
{
    if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
        *type = EVENT_TYPE_RAW;
        *config = strtoull(name + 1, NULL, 16);
        return true;
    }
    static const uint32_t types[] = {EVENT_TYPE_HARDWARE, EVENT_TYPE_SOFTWARE, EVENT_TYPE_CACHE};
    AUTO_BUFFER Buffer known = {0};
    for (size_t at = 0; at < COUNT_OF(types); at++) {
        /* Every config that has a name is made of a number, an access and a result. */
        for (uint32_t parts = 0; parts < 16 * 4 * 2; parts++) {
            *type = types[at];
            *config = parts % 16 | (parts / 16 % 4) << 8 | (parts / 64) << 16;
            buffer_truncate(&known, 0);
            add_base_name(&known, *type, *config);
            if (strcmp(buffer_text(&known), name) == 0)
                return true;
        }
    }
    return false;
}
