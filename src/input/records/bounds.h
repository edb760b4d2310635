/* The limits of the perf.data reader. docs/limits.md explains them. */
#pragma once

#include <stdint.h>

enum {
    PERF_LIMIT_EVENTS = 16384,
    PERF_LIMIT_COUNTERS = 1 << 22, /* an event has one for each CPU and attached thread */
    PERF_LIMIT_BUILD_IDS = 1 << 18,
    PERF_LIMIT_DIRECTORY_FILES = 4096,
    PERF_LIMIT_FORMAT_SIZE = 16 << 10, /* of the text that lists a tracepoint's arguments */
    PERF_LIMIT_ARGUMENTS = 64,
    PERF_LIMIT_ARGUMENT_TEXT = 1024,
    PERF_LIMIT_ARGUMENT_BYTES = 32, /* of an array that is neither text nor a few words */

    /* Records that wait for their turn: sorted runs, deferred chains, and bytes in memory. */
    PERF_LIMIT_RUNS = 1 << 19,
    PERF_LIMIT_DEFERRED_CHAINS = 1 << 19,
    PERF_LIMIT_HELD_IN_MEMORY = 96 << 20,

    /* What compressed data may expand to: an allowance, and so much more for each byte. */
    PERF_LIMIT_EXPANDED_BYTES = 256 << 20,
    PERF_LIMIT_BYTES_PER_BYTE = 4096,
    PERF_LIMIT_EXPANDED_RECORDS = 1 << 20,
    PERF_LIMIT_RECORDS_PER_BYTE = 4,
};

/* Waiting bytes in temporary files, beyond those in memory. */
#define PERF_LIMIT_HELD_ON_DISK ((uint64_t)4 << 30)
