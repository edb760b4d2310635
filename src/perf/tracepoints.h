/* Tracepoint names from perf's copy of the kernel's tracing directory. */
#pragma once

#include "perf/catalogue.h"

/* Names the tracepoint events that have no given name. `data` may be cut short. */
void tracepoints_name_events(Catalogue *catalogue, Cursor data);
