/* The pipeline from records to stacks. While one batch is unwound on every core, the next is read
 * and the one before is tallied. */
#pragma once

#include "import/tally.h"

/* Reads to the end. The locations that it adds have no frames yet. */
MUST_USE Error *collect_stacks(PerfReader *reader, Tally *tally, unsigned jobs,
                               const Progress *progress);
