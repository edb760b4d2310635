/* pprof's profile.proto, uncompressed. It has totals, and no timed samples. */
#pragma once

#include "base/span.h"
#include "profile/build/builder.h"

bool pprof_recognises(Span head);

/* Gives some bytes, and 0 at the end. */
typedef Error *PprofSource(void *context, void *into, size_t room, size_t *count);

/* Code that has only addresses is left for offsets_name. Errors do not name the input. */
MUST_USE Error *pprof_read(const char *name, PprofSource *source, void *context,
                           ProfileBuilder *builder);
