/* The output of `perf script`: for each sample a header line, then its frames, leaf first. */
#pragma once

#include "input/text/script_line.h"
#include "input/text/text_builder.h"

MUST_USE Error *script_read(TextBuilder *text_builder, ScriptLayout layout, SampleSink sink);
