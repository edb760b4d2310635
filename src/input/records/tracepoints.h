/* The names and layouts of tracepoints, from perf's copy of the kernel's tracing directory. */
#pragma once

#include "input/records/catalogue.h"
#include "input/records/record.h"

/* Gives tracepoint events their formats, and names where they have none. `data` may be cut. */
void tracepoints_read(Catalogue *catalogue, Cursor data);
void tracepoints_free(Catalogue *catalogue);

/* A sample's integer argument, zero-extended. False if it has none of that name. Thread-safe. */
bool tracepoints_argument(const PerfSample *sample, const char *name, uint64_t *value);
