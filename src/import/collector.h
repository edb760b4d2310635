/* From records to stacks. While one batch is unwound on every core, the next is read and the one
 * before is tallied. */
#pragma once

#include "import/tally/tally.h"
#include "input/records/record_source.h"

typedef struct Collector Collector;

/* The source and the tally must outlive it. */
Collector *collector_new(RecordSource *source, Tally *tally, unsigned jobs);

/* Tallies all that the source has for now. The locations that it adds have no frames yet. After an
 * error, the collector can only be freed. */
MUST_USE Error *collector_run(Collector *collector, const Progress *progress);

/* Accepts NULL. */
void collector_free(Collector *collector);
