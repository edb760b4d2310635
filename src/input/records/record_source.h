/* Whatever gives the import batches of decoded records in time order.
 *
 * Use a source from one thread at a time. A batch's records, and the bytes that they point to, may
 * be read from any thread until the batch is released. */
#pragma once

#include "base/error.h"
#include "input/records/record.h"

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

typedef struct RecordSource RecordSource;

struct RecordSource {
    /* Both are updated in place by `next`. */
    const PerfHeader *header;
    const PerfStatus *status;

    /* Gives NULL at the end, and whenever a live source has nothing for now. Any number of batches
     * may be alive, but each holds up to about 32 MB. */
    Error *(*next)(RecordSource *source, PerfBatch **batch);

    /* Batches may be released in any order. Accepts NULL. */
    void (*release)(RecordSource *source, PerfBatch *batch);

    /* Also releases the batches still alive. */
    void (*close)(RecordSource *source);
};
