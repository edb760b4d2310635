/* The numbers of the perf.data format. They are ours because the system's header is often older
 * than the files that we read. */
#pragma once

#include "base/cursor.h"

enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_FORK = 7,
    RECORD_READ = 8,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_NAMESPACES = 16,
    RECORD_KSYMBOL = 17,
    RECORD_TEXT_POKE = 20,
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_LAST_OF_KERNEL = 22,

    RECORD_FIRST_OF_TOOL = 64,
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_LAST_OF_TOOL = 84,

    RECORD_TYPE_BOUND = 1024, /* a larger type is damage, not a newer perf */
    RECORD_HEADER_SIZE = 8,
};

enum {
    MISC_MODE_MASK = 7,
    MISC_MAPS_TIMED_OUT = 1 << 12,
    MISC_MMAP_DATA = 1 << 13,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_SYNTHESISED = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_EXACT_IP = 1 << 14,
    MISC_SWITCH_PREEMPTED = 1 << 14,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15,
};

enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_WEIGHT = 1 << 14,
    SAMPLE_DATA_SRC = 1 << 15,
    SAMPLE_IDENTIFIER = 1 << 16,
    SAMPLE_TRANSACTION = 1 << 17,
    SAMPLE_REGS_INTR = 1 << 18,
    SAMPLE_PHYS_ADDR = 1 << 19,
    SAMPLE_AUX = 1 << 20,
    SAMPLE_CGROUP = 1 << 21,
    SAMPLE_DATA_PAGE_SIZE = 1 << 22,
    SAMPLE_CODE_PAGE_SIZE = 1 << 23,
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
    SAMPLE_KNOWN_FIELDS = (1 << 25) - 1,
};

enum {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

enum {
    BRANCH_CALL_STACK = 1 << 11,
    BRANCH_HW_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    BRANCH_ENTRY_SIZE = 24,
};

enum {
    EVENT_TYPE_HARDWARE,
    EVENT_TYPE_SOFTWARE,
    EVENT_TYPE_TRACEPOINT,
    EVENT_TYPE_CACHE,
    EVENT_TYPE_RAW,
};

enum {
    SOFTWARE_CPU_CLOCK = 0,
    SOFTWARE_TASK_CLOCK = 1,
    SOFTWARE_PAGE_FAULTS = 2,
    SOFTWARE_CONTEXT_SWITCHES = 3,
    SOFTWARE_MINOR_FAULTS = 5,
    SOFTWARE_MAJOR_FAULTS = 6,
    SOFTWARE_DUMMY = 9,
    SOFTWARE_BPF_OUTPUT = 10,
};

enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_BITS = 256,
};

#define MARKER_HYPERVISOR ((uint64_t)-32)
#define MARKER_KERNEL ((uint64_t)-128)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_USER_DEFERRED ((uint64_t)-640)
#define MARKER_GUEST_KERNEL ((uint64_t)-2176)
#define MARKER_GUEST_USER ((uint64_t)-2560)

/* perf stamps its closing off-CPU sums with times from here up, to make them sort last. */
#define TIME_OF_OFF_CPU_SUMS (UINT64_MAX << 32)

/* A record as it lies in the input. */
typedef struct {
    uint32_t type;
    uint16_t misc, size;
    Cursor body;
} RawRecord;

/* Reads a record's header, and leaves `body` empty. */
static inline RawRecord raw_record_header(Cursor *cursor)
{
    RawRecord record = {0};
    record.type = cursor_u32(cursor);
    record.misc = cursor_u16(cursor);
    record.size = cursor_u16(cursor);
    return record;
}

/* Reads a whole record. The cursor overruns if the record's size is impossible. */
static inline RawRecord raw_record_take(Cursor *cursor)
{
    RawRecord record = raw_record_header(cursor);
    record.body = cursor_slice(cursor, (uint64_t)record.size - RECORD_HEADER_SIZE);
    return record;
}

/* The bytes that those of `fields` take which are set in `present`, at 64 bits each. */
static inline size_t size_of_fields(uint64_t present, uint64_t fields)
{
    return (size_t)__builtin_popcountll(present & fields) * sizeof(uint64_t);
}

/* The 64 bits at an offset from the cursor, or 0 if they are not all there. */
static inline uint64_t word_at(Cursor cursor, size_t offset)
{
    cursor_take(&cursor, offset);
    return cursor_u64(&cursor);
}
