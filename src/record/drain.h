/* Moves records from the rings into a stream in the format of perf's pipe mode. Of a sample's
 * stack dump it takes only the bytes that the kernel filled. */
#pragma once

#include "record/prober.h"
#include "symbols/finder.h"

/* Set the first three, and leave the rest zero. */
typedef struct {
    Counters *counters;
    BinaryFinder *finder; /* holds on to each binary that a record names */
    Prober *prober;       /* NULL without wall time */
    uint64_t samples, lost;
    uint64_t wall_samples;    /* they are in neither of those */
    bool missed_wall_samples; /* for the caller to clear */
    uint64_t dropped;         /* of `lost`: ours, which the stream does not tell of yet */
    Map owners;               /* see is_duplicate */
} Drain;

/* Appends what the rings hold. Samples past `room` bytes are counted as lost. */
void drain_rings(Drain *drain, Buffer *out, size_t room);

/* Appends the mark that every ring has been emptied since the last one. */
void drain_end_round(Drain *drain, Buffer *out);

/* Holds the binaries of a run of whole records. */
void drain_hold_binaries(const Drain *drain, const void *records, size_t size);

void drain_free(Drain *drain);
