#include "record/event_spec.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/text.h"
#include "input/records/event_name.h"

#include <glob.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const aliases[][2] = {
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"idle-cycles-frontend", "stalled-cycles-frontend"},
    {"idle-cycles-backend", "stalled-cycles-backend"},
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"},
};

static bool find_generic(EventSpec *spec)
{
    const char *name = spec->name;
    for (size_t at = 0; at < COUNT_OF(aliases); at++)
        if (strcmp(name, aliases[at][0]) == 0)
            name = aliases[at][1];
    return event_name_parse(name, &spec->type, &spec->config);
}

/* Only the PMUs of cores list their CPUs under this name. */
static glob_t find_core_types(const EventSpecs *specs)
{
    AUTO_FREE char *pattern = string_format(
        "%s/*/cpus", specs->devices ? specs->devices : "/sys/bus/event_source/devices");
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

bool event_specs_are_hybrid(const EventSpecs *specs)
{
    SCOPED(globfree) glob_t types = find_core_types(specs);
    return types.gl_pathc > 1;
}

/* An event that is named twice is recorded once. */
static void add(EventSpecs *specs, EventSpec spec)
{
    VEC_EACH (known, &specs->list)
        if (known->type == spec.type && known->config == spec.config &&
            known->wants_user == spec.wants_user && known->wants_kernel == spec.wants_kernel &&
            known->precise == spec.precise) {
            known->samples_all |= spec.samples_all;
            return;
        }
    spec.name = arena_string(&specs->storage, spec.name);
    vec_push(&specs->list, spec);
}

/* Cuts "/a/b/c" to "/a/b", and returns "b". */
static const char *go_up(char *path)
{
    *strrchr(path, '/') = '\0';
    return path_base_name(path);
}

static void add_generic(EventSpecs *specs, EventSpec spec)
{
    SCOPED(globfree) glob_t types = find_core_types(specs);
    if (types.gl_pathc < 2 ||
        (spec.type != PERF_TYPE_HARDWARE && spec.type != PERF_TYPE_HW_CACHE)) {
        add(specs, spec);
        return;
    }
    AUTO_BUFFER Buffer number = {0};
    for (size_t at = 0; at < types.gl_pathc; at++) {
        AUTO_FREE char *name = string_format("%s/%s/", go_up(types.gl_pathv[at]), spec.name);
        read_pseudo_file(&number, "%s/type", types.gl_pathv[at]);
        EventSpec typed = spec;
        typed.name = name;
        typed.config |= strtoull(buffer_text(&number), NULL, 10) << 32;
        typed.is_of_core_type = true;
        add(specs, typed);
    }
}

/* Where tracefs is not mounted, root gets a mount that no other process sees. It lasts as long as
 * this one. */
static const char *tracing_directory(void)
{
    static const char *const usual[] = {"/sys/kernel/tracing/events",
                                        "/sys/kernel/debug/tracing/events"};
    static char private_mount[48];
    for (size_t at = 0; at < COUNT_OF(usual); at++)
        if (access(usual[at], R_OK) == 0)
            return usual[at];
    int context = *private_mount ? -1 : (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context >= 0) {
        syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0);
        long mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
        if (mount >= 0)
            snprintf(private_mount, sizeof private_mount, "/proc/self/fd/%ld/events", mount);
        close(context);
    }
    return *private_mount ? private_mount : NULL;
}

static Error *add_tracepoints(EventSpecs *specs, EventSpec spec, const char *colon)
{
    const char *directory = tracing_directory();
    if (!directory)
        return error_new("cannot record %s: /sys/kernel/tracing, which describes tracepoints, "
                         "cannot be read; run stackview under sudo",
                         spec.name);
    AUTO_FREE char *pattern = string_format("%s/%.*s/%s/format", directory,
                                            (int)(colon - spec.name), spec.name, colon + 1);
    SCOPED(globfree) glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) != 0)
        return error_usage("there is no tracepoint %s; /sys/kernel/tracing/available_events "
                           "lists them",
                           spec.name);
    AUTO_BUFFER Buffer format = {0};
    for (size_t at = 0; at < found.gl_pathc; at++) {
        char *path = found.gl_pathv[at];
        read_pseudo_file(&format, "%s", path);
        const char *id = strstr(buffer_text(&format), "\nID:");
        if (!id)
            return error_new("cannot read %s; run stackview under sudo", path);
        const char *event = go_up(path);
        AUTO_FREE char *name = string_format("%s:%s", go_up(path), event);
        spec.name = name;
        spec.type = PERF_TYPE_TRACEPOINT;
        spec.config = strtoull(id + strlen("\nID:"), NULL, 10);
        spec.samples_all = true;
        spec.format = arena_string(&specs->storage, buffer_text(&format));
        add(specs, spec);
    }
    return NULL;
}

static void cut_modifiers(char *word, EventSpec *spec)
{
    char *colon = strrchr(word, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "ukp")])
        return;
    for (const char *at = colon + 1; *at; at++) {
        spec->wants_user |= *at == 'u';
        spec->wants_kernel |= *at == 'k';
        spec->precise += *at == 'p' && spec->precise < 3;
    }
    *colon = '\0';
}

static Error *add_named(EventSpecs *specs, char *word)
{
    EventSpec spec = {.name = word};
    cut_modifiers(word, &spec);
    if (find_generic(&spec)) {
        add_generic(specs, spec);
        return NULL;
    }
    char *colon = strchr(word, ':');
    if (colon && !strpbrk(word, "/{")) {
        AUTO_FREE char *first = string_copy_n(word, (size_t)(colon - word));
        if (!find_generic(&(EventSpec){.name = first}))
            return add_tracepoints(specs, spec, colon);
    }
    return error_usage("-e does not know '%s'. It takes events such as cycles, cache-misses, "
                       "page-faults or sched:sched_switch, with :u, :k or :p; give others to perf "
                       "with --perf-args '-e EVENT'",
                       word);
}

Error *event_specs_add(EventSpecs *specs, const char *list)
{
    for (const char *at = list;; at++) {
        size_t length = strcspn(at, ",");
        AUTO_FREE char *word = string_copy_n(at, length);
        TRY(add_named(specs, word));
        at += length;
        if (!*at)
            return NULL;
    }
}

void event_specs_add_switches(EventSpecs *specs)
{
    add(specs, (EventSpec){.name = "context-switches",
                           .type = PERF_TYPE_SOFTWARE,
                           .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                           .samples_all = true});
}

void event_specs_add_wall(EventSpecs *specs)
{
    size_t wanted = specs->list.count;
    event_specs_add_switches(specs);
    error_free(event_specs_add(specs, "sched:sched_waking"));
    for (size_t at = wanted; at < specs->list.count; at++)
        specs->list.items[at].is_for_wall = true;
}

void event_specs_free(EventSpecs *specs)
{
    vec_free(&specs->list);
    arena_free(&specs->storage);
}
