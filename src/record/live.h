/* A recording that is imported as it is made. Samples are unwound when they arrive, so their stack
 * memory goes no further. */
#pragma once

#include "import/pipeline.h"
#include "record/recorder.h"

/* All zero is closed. It must not move once started. */
typedef struct {
    Recorder *recorder;
    RecordingInput input;
    ProfileBuilder builder; /* of the profile that grows */
    Pipeline *pipeline;
} Live;

/* See recorder_start. All that is given must outlive it. Whether or not it succeeds, call
 * live_close. */
MUST_USE Error *live_start(Live *live, RecorderPlan *plan, const ImportOptions *options,
                           SampleSink sink);

/* Waits a moment for samples, and takes them in. */
MUST_USE Error *live_step(Live *live);

/* Whether the recorder has stopped and all its samples are in. */
bool live_has_ended(const Live *live);

/* Adds to a profile of this recording what only the recorder knows. */
void live_add_warnings(const Live *live, Profile *profile);

/* After the end: completes the builder's profile. */
MUST_USE Error *live_finish(Live *live, const Progress *progress);

/* Returns what recorder_close does. */
int live_close(Live *live);
