/* What a recording says about itself. In pipe mode these facts arrive as reading goes on, so read
 * them on the reading thread, and the final values after the last batch. Texts are as found in the
 * file (not yet safe text), "" when unknown, and live as long as the source. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"

#include <string.h>

enum {
    PERF_MAGIC_SIZE = 8,
    PERF_BUILD_ID_SIZE = 20,
};

/* Where the processor was running. The values are the kernel's. */
typedef enum {
    PERF_MODE_UNKNOWN,
    PERF_MODE_KERNEL,
    PERF_MODE_USER,
    PERF_MODE_HYPERVISOR,
    PERF_MODE_GUEST_KERNEL,
    PERF_MODE_GUEST_USER,
} PerfMode;

/* An event never moves, and once a record has named it only `name` can still change. */
typedef struct {
    uint32_t index;   /* in PerfHeader.events */
    const char *name; /* as perf shows it, such as "cycles:u"; never empty */
    uint32_t type;
    uint64_t config;
    struct tep_event *format; /* of a tracepoint's arguments, or NULL */
    uint64_t period;          /* nominal: 0 if the event is sampled by frequency */
    uint64_t frequency;       /* in hertz: 0 if the event is sampled by period */

    uint64_t user_registers;  /* bit N is set if samples hold perf's register N */
    uint32_t stack_dump_size; /* 0 unless recorded in DWARF mode */
    uint32_t max_stack;       /* the kernel's limit on chain length; 0 for its default */
    uint32_t precise_ip;      /* the skid constraint asked for, 0 to 3 */

    bool has_chain;
    bool has_user_chain; /* the kernel walked user frame pointers */
    bool has_lbr_stack;  /* --call-graph lbr */
    bool has_branches;   /* -b or -j: the last branches taken */
    bool excludes_kernel;
    bool is_of_memory; /* its samples may say which data was accessed */
    bool is_dummy;     /* carries side records only */
    bool is_clock;     /* cpu-clock or task-clock: weights are nanoseconds */
    bool is_off_cpu;   /* perf record --off-cpu: weights are nanoseconds of waiting */
} PerfEvent;

typedef struct {
    const char *path;
    uint8_t bytes[PERF_BUILD_ID_SIZE];
    uint32_t size;
    bool may_be_padded; /* old files give no size, and pad a shorter ID to 20 bytes with zeros */
    PerfMode mode;
} PerfBuildId;

typedef struct {
    VEC(PerfEvent *) events;
    VEC(PerfBuildId) build_ids;
    Interner build_id_paths; /* path N is that of build_ids[N - 1] */

    const char *host, *architecture, *kernel_release, *perf_version;
    const char *command; /* perf's own command line, joined with spaces */
    const char *clock;   /* "monotonic" and so on, or "perf" for the kernel's default */
    uint32_t cpus;

    /* One instant on both clocks, in nanoseconds; 0 unless recorded with --clockid. */
    uint64_t reference_time, reference_wall_time;

    bool is_pipe;
    bool swapped; /* the byte order is not the host's */
} PerfHeader;

/* The build ID listed for a path, or NULL. Valid until the next batch is read. */
static inline const PerfBuildId *perf_header_build_id(const PerfHeader *header, const char *path)
{
    uint32_t number = interner_find(&header->build_id_paths, path, strlen(path));
    return number ? &header->build_ids.items[number - 1] : NULL;
}

/* Whether an input that starts with these bytes is a perf.data. */
static inline bool perf_has_magic(const void *bytes, size_t size)
{
    static const char *const magics[] = {"PERFILE2", "2ELIFREP", "PERFFILE"};
    for (size_t index = 0; size >= PERF_MAGIC_SIZE && index < COUNT_OF(magics); index++)
        if (memcmp(bytes, magics[index], PERF_MAGIC_SIZE) == 0)
            return true;
    return false;
}
