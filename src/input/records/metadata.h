/* The parts of a recording that describe it: feature sections, and the records that stand in for
 * them in pipe mode. What is unknown or damaged is passed over; only a limit is an error. */
#pragma once

#include "input/records/catalogue.h"

MUST_USE Error *metadata_read_feature(Catalogue *catalogue, uint64_t feature, Cursor section);

/* Takes any record that perf itself wrote. */
MUST_USE Error *metadata_read_record(Catalogue *catalogue, RawRecord record);
