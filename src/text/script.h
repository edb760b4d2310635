/* The output of `perf script`: for each sample a header line, then its frames, leaf first. */
#pragma once

#include "text/scribe.h"
#include "text/script_line.h"

MUST_USE Error *script_read(Scribe *scribe, ScriptLayout layout, SampleSink sink);
