/* The options of every command that records. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"

extern const OptionGroup record_options;

typedef struct {
    RecorderPlan plan;
    uint64_t last;          /* the nanoseconds to keep; 0 for all */
    Buffer command, cgroup; /* texts of the plan */
} RecordOptions;

/* Reads all but the events, and checks that the target exists, if there is one. `options` is all
 * zero, and is freed even after a failure. */
MUST_USE Error *record_options_read(const Arguments *arguments, RecordOptions *options);

/* Reads the events for our own recorder, which must have a target. */
MUST_USE Error *record_options_read_events(const Arguments *arguments, RecordOptions *options);

/* The event to sample unless the user names one. */
const char *record_options_default_event(const RecordOptions *options);

bool record_options_have_target(const RecordOptions *options);

void record_options_free(RecordOptions *options);
