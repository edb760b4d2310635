/* The pipeline from a source of records to a profile. Use it from one thread at a time. */
#pragma once

#include "import/options.h"
#include "input/records/record_source.h"
#include "profile/build/builder.h"

typedef struct {
    RecordSource *source;
    BinaryFinder *finder;
    const char *name;
    uint64_t modified; /* the file's time, in nanoseconds since 1970; 0 for a pipe */
} RecordingInput;

typedef struct Pipeline Pipeline;

/* Adds a recording to the builder's profile. Its samples go to the sink as they are read. All that
 * is given here must outlive the pipeline. */
Pipeline *pipeline_new(const RecordingInput *input, const ImportOptions *options,
                       ProfileBuilder *builder, SampleSink sink);

/* Takes in what the source has for now. After an error, the pipeline can only be freed. */
MUST_USE Error *pipeline_read(Pipeline *pipeline);

/* Names and judges what is new since the last snapshot, and gives a copy of the profile that shares
 * nothing with the pipeline. A row has the same id in each snapshot, but for verdicts and warnings.
 * It has no annotations and no store. The caller frees it. */
MUST_USE Error *pipeline_snapshot(Pipeline *pipeline, Profile **snapshot);

/* Adds to a snapshot that was just taken the wall time that has no samples yet, such as the waits
 * that go on. Their samples go to this sink. */
MUST_USE Error *pipeline_add_open_spans(const Pipeline *pipeline, Profile *snapshot,
                                        SampleSink sink);

/* Captures the annotations of a snapshot. */
MUST_USE Error *pipeline_annotate(Pipeline *pipeline, Profile *snapshot);

/* Keeps only these of the samples that the sink has had, and the totals and stacks that they need.
 * Those are renumbered, in the samples too. */
void pipeline_forget(Pipeline *pipeline, Sample *kept, size_t count);

/* A time of the source's clock as samples count it, or that of the last record if that is later. */
uint64_t pipeline_time(const Pipeline *pipeline, uint64_t time);

/* Reads the rest of a source that has ended, and completes the profile. Only freeing may follow. */
MUST_USE Error *pipeline_finish(Pipeline *pipeline, const Progress *progress);

void pipeline_free(Pipeline *pipeline);
