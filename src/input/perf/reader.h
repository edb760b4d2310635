/* Any perf.data as a source of records. Damage ends the reading with a warning; an error means that
 * the input could not be read or passed a limit. Errors do not name the input: add that as context.
 * A signal that interrupts a wait for a pipe gives ERROR_CANCELLED. */
#pragma once

#include "input/perf/byte_source.h"
#include "input/records/record_source.h"

/* Opens a file, a FIFO, or the directory that `perf record --threads` writes. */
MUST_USE Error *perf_reader_open(const char *path, RecordSource **source);

/* Reads from a descriptor, which stays the caller's. `prefix` holds the bytes that the caller has
 * already read from it, and is copied. */
MUST_USE Error *perf_reader_open_descriptor(int descriptor, const void *prefix, size_t prefix_size,
                                            RecordSource **source);

/* Reads bytes that outlive the source. */
MUST_USE Error *perf_reader_open_memory(const void *bytes, size_t size, RecordSource **source);

/* A live source. The feed, which outlives it, gives what follows the header of a pipe: an ATTR
 * record for each event, then the contents of the kernel's ring buffers, with a FINISHED_ROUND
 * record after each pass over them. It may pause between records. */
RecordSource *perf_reader_open_feed(const Feed *feed);
