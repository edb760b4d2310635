/* Decoded records. Cursors and texts point into the input and live as long as their batch. */
#pragma once

#include "base/cursor.h"
#include "input/records/header.h"

typedef enum {
    PERF_SAMPLE,
    PERF_MMAP,
    PERF_COMM,
    PERF_FORK,
    PERF_EXIT,
    PERF_SWITCH,
    PERF_LOST,
    PERF_THROTTLE, /* the kernel stopped sampling for a while; has no fields */
    PERF_KSYMBOL,
} PerfRecordKind;

typedef enum {
    PERF_ABI_NONE, /* no user registers, as in a kernel thread */
    PERF_ABI_32,
    PERF_ABI_64,
} PerfAbi;

/* A sample's access to memory. What was not recorded is 0. */
typedef struct {
    uint64_t address;
    uint64_t source;  /* the kernel's perf_mem_data_src */
    uint32_t latency; /* in cycles */
} PerfAccess;

typedef struct {
    const PerfEvent *event;
    const PerfEvent
        *layout; /* describes `registers` and the rest: the group's leader, or `event` */
    uint64_t ip;
    uint64_t weight;
    PerfAbi abi;
    bool exact_ip;
    bool repeats; /* a further group member: all but event and weight is as in the record before */

    /* Walk these three with input/records/chain.h. */
    Cursor chain;    /* 64-bit addresses and context markers, leaf first */
    Cursor deferred; /* the user part of the chain, where it was delivered later */
    Cursor branches; /* the LBR call stack; if layout->has_branches, see branch_entry.h */

    Cursor registers; /* 64 bits for each set bit of layout->user_registers, lowest first */
    Cursor stack;     /* the valid bytes from the stack pointer up */
    Cursor raw;
    PerfAccess access; /* set only if layout->is_of_memory */
} PerfSample;

typedef struct {
    uint64_t start, size, offset;
    const char *path;
    uint64_t inode, inode_generation; /* 0 if not recorded */
    uint32_t protection;    /* PROT_ bits; old records tell only whether the memory is executable */
    uint32_t build_id_size; /* 0 if the record has none */
    const uint8_t *build_id;
    bool is_private; /* as a loader maps a binary; false if shared, or not recorded */
} PerfMmap;

typedef struct {
    const char *name;
    bool is_exec;
} PerfComm;

/* For forks and exits. */
typedef struct {
    uint32_t parent_pid, parent_tid;
    bool is_synthesised; /* perf made it up for a task already running, whose maps follow */
} PerfTask;

typedef struct {
    bool is_out;
    bool is_preempted; /* switched out while still runnable */
} PerfSwitch;

typedef struct {
    uint64_t count;
} PerfLost;

/* Kernel code made at run time, such as a BPF program. */
typedef struct {
    uint64_t address;
    uint32_t size;
    bool is_removed;
    const char *name;
} PerfKsymbol;

#define PERF_NO_TASK UINT32_MAX /* also the pid of the kernel's own mappings */

typedef struct {
    PerfRecordKind kind;
    PerfMode mode;
    uint32_t pid, tid;
    int32_t cpu; /* -1 if not recorded */
    /* Nanoseconds; 0 if the record has none, as those that perf made up. A record that came too
     * late to be put in its place has a smaller time than the one before it. Off-CPU samples that
     * perf summed up at the end have no time of their own, and get the latest seen. */
    uint64_t time;
    union {
        PerfSample sample;
        PerfMmap mmap;
        PerfComm comm;
        PerfTask task;
        PerfSwitch context_switch;
        PerfLost lost;
        PerfKsymbol ksymbol;
    };
} PerfRecord;
