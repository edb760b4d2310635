/* A tracepoint's arguments, as the tags of its samples. */
#pragma once

#include "input/records/tracepoints.h"
#include "profile/build/tag_builder.h"

/* Those of one event. All zero to start. */
typedef struct {
    bool is_known;
    TracepointFields fields;
    U32Vec keys; /* by field */
} ArgumentTags;

/* `event` is the sample's row. A sample that is cut short has the arguments that fit. */
TagLists argument_tags_take(ArgumentTags *arguments, TagBuilder *builder, Id event,
                            const PerfSample *sample);

void argument_tags_free(ArgumentTags *arguments);
