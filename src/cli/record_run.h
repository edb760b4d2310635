/* A recording by our own recorder, from its start to its database. */
#pragma once

#include "import/options.h"
#include "record/recorder.h"

/* Shows its state on stderr. SIGINT, SIGTERM and SIGHUP end it early and keep it; after the last
 * two, `should_exit` is set. */
MUST_USE Error *record_run(RecorderPlan *plan, const ImportOptions *options, const char *database,
                           bool *should_exit);
