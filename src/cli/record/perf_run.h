/* A recording by `perf record`, for the options that only perf has. */
#pragma once

#include "cli/record/record_options.h"
#include "import/options.h"

/* Runs perf with the arguments' --perf-args, --event and --keep, and imports what it wrote. */
MUST_USE Error *perf_run(const Arguments *arguments, const RecordOptions *recording,
                         const ImportOptions *options, const char *database);
