/* The records that go ahead of the kernel's, in the format of perf's pipe mode: what is recorded,
 * and what ran already. */
#pragma once

#include "record/counters.h"

/* The ID by which records name an event, in place of those of its many counters. */
static inline uint64_t prologue_event_id(uint32_t event)
{
    return event + 1;
}

/* Appends the events, and the facts about this machine. */
void prologue_add_header(Buffer *out, const Counters *counters, const char *command);

void prologue_add_event(Buffer *out, struct perf_event_attr attributes, const char *name,
                        uint64_t id);

/* Appends where the kernel and its modules are loaded, as far as this user may know. */
void prologue_add_kernel(Buffer *out);

/* Appends a process's threads and mappings. */
void prologue_add_process(Buffer *out, uint32_t pid, bool with_data);

/* The fields that end every record but a sample. */
typedef struct {
    uint32_t pid, tid;
    uint64_t time;
    uint32_t cpu, reserved;
    uint64_t id;
} Trailer;

/* A PERF_RECORD_MMAP2, up to its path. */
typedef struct {
    uint32_t pid, tid;
    uint64_t start, size, offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        } file;
        struct {
            uint8_t size, reserved[3], bytes[20];
        } build_id;
    };
    uint32_t protection, flags;
} MmapFields;

/* Appends a record: `size` bytes of fields, a text unless it is NULL, and, for the kernel's kinds
 * of record, a trailer without a time. */
void prologue_add_record(Buffer *out, uint32_t type, uint16_t misc, const void *fields, size_t size,
                         const char *text);
