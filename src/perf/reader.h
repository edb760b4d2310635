/* Any perf.data as batches of decoded records in time order.
 *
 * Call these functions from one thread at a time. A batch's records, and the bytes that they point
 * to, may be read from any thread until the batch is released. */
#pragma once

#include "base/error.h"
#include "perf/record.h"

typedef struct PerfReader PerfReader;

typedef struct {
    const PerfRecord *records;
    size_t count; /* never 0 */
} PerfBatch;

typedef struct {
    const char *summary; /* a few words */
    const char *text;    /* the cause and the next step */
    bool distorts;       /* samples are missing or may be misnamed */
} PerfWarning;

typedef struct {
    uint64_t bytes_done, bytes_total; /* of the input; the total is 0 for a pipe */
    uint64_t lost; /* use this, not a sum of PERF_LOST records: perf reports some losses twice */
    uint64_t throttled;
    uint64_t skipped;          /* records of unknown type, or damaged */
    VEC(PerfWarning) warnings; /* damage, cuts and skipped records; complete after the last batch */
} PerfStatus;

enum {
    PERF_MAGIC_SIZE = 8
};

/* Whether an input that starts with these bytes is a perf.data. */
bool perf_has_magic(const void *bytes, size_t size);

/* Opens a file, a FIFO, or the directory that `perf record --threads` writes. The errors of these
 * functions do not name the input: add that as context. */
MUST_USE Error *perf_reader_open(const char *path, PerfReader **reader);

/* Reads from a descriptor, which stays the caller's. `prefix` holds the bytes that the caller has
 * already read from it, and is copied. */
MUST_USE Error *perf_reader_open_descriptor(int descriptor, const void *prefix, size_t prefix_size,
                                            PerfReader **reader);

/* Reads bytes that outlive the reader. */
MUST_USE Error *perf_reader_open_memory(const void *bytes, size_t size, PerfReader **reader);

/* The next batch, or NULL at the end. Any number may be alive, but each holds up to about 32 MB.
 * Damage ends the reading with a warning; an error means that the input could not be read or
 * passed a limit. A signal that interrupts a wait for a pipe gives ERROR_CANCELLED. */
MUST_USE Error *perf_reader_next(PerfReader *reader, PerfBatch **next);

/* Batches may be released in any order. Accepts NULL. */
void perf_reader_release(PerfReader *reader, PerfBatch *used);

/* Both are updated in place, and live as long as the reader. */
const PerfHeader *perf_reader_header(const PerfReader *reader);
const PerfStatus *perf_reader_status(const PerfReader *reader);

/* The build ID that the header gives for a path, or NULL. Valid until the next batch is read. */
const PerfBuildId *perf_reader_build_id(const PerfReader *reader, const char *path);

/* Also releases the batches still alive. Accepts NULL. */
void perf_reader_close(PerfReader *reader);
