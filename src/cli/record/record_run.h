/* A recording by our own recorder, from its start to its database. */
#pragma once

#include "cli/record/record_options.h"
#include "import/options.h"

/* Shows its state on stderr. SIGINT, SIGTERM and SIGHUP end it early and keep it; after the last
 * two, `should_exit` is set. With --last, SIGUSR1 saves a copy. */
MUST_USE Error *record_run(RecordOptions *recording, const ImportOptions *options,
                           const char *database, bool *should_exit);

/* Says which flag would give names to the functions of a runtime in the target. */
void record_run_print_hints(const Target *target);
