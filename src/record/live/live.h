/* A recording that is imported as it is made. Samples are unwound when they arrive, so their stack
 * memory goes no further. */
#pragma once

#include "import/pipeline.h"
#include "record/live/history.h"
#include "record/recorder.h"

#include <pthread.h>

/* All zero is closed. It must not move once started. */
typedef struct {
    Recorder *recorder;
    RecordingInput input;
    ProfileBuilder builder; /* of the profile that grows */
    Pipeline *pipeline;
    History *history; /* NULL if the samples go elsewhere */
    SampleSink sink;
    pthread_mutex_t lock; /* for the pipeline, which snapshots use too */
} Live;

/* See recorder_start. The samples go to `history` or, if that is NULL, to `sink`. A history without
 * an archive bounds the profile too. All that is given must outlive the recording. Whether or not
 * this succeeds, call live_close. */
MUST_USE Error *live_start(Live *live, RecorderPlan *plan, const ImportOptions *options,
                           History *history, SampleSink sink);

/* Waits a moment for samples, and takes them in. */
MUST_USE Error *live_step(Live *live);

/* Whether the recorder has stopped and all its samples are in. */
bool live_has_ended(const Live *live);

/* The time up to which samples are in, as they count it. */
uint64_t live_now(const Live *live);

/* Adds to a profile of this recording what only the recorder knows. */
void live_describe(const Live *live, Profile *profile);

/* After the end: completes the builder's profile. With a history, that is of its span, and its
 * samples go to the sink. */
MUST_USE Error *live_finish(Live *live, const Progress *progress);

/* Returns what recorder_close does. */
int live_close(Live *live);
