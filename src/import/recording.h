/* A perf.data, from its first record to a finished profile. */
#pragma once

#include "import/options.h"
#include "perf/reader.h"
#include "profile/builder.h"

typedef struct {
    PerfReader *reader;
    BinaryFinder *finder;
    const char *name;
    uint64_t modified; /* the file's time, in nanoseconds since 1970; 0 for a pipe */
} RecordingInput;

/* Adds the recording and all its rows to the builder's profile. Its samples go to the sink. */
MUST_USE Error *import_recording(const RecordingInput *input, const ImportOptions *options,
                                 ProfileBuilder *builder, SampleSink sink,
                                 const Progress *progress);
