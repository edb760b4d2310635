/* What a profile is and holds: the facts behind `info` and the browser's pane about the file. */
#pragma once

#include "analysis/select/selection.h"

typedef struct {
    Id module;
    Amount self;  /* of the main event, with the module at the end of the stack */
    Amount total; /* with the module anywhere on the stack */
} ModuleShare;

typedef struct {
    Id main_event;
    Amount *events; /* by event id; `weight` is the sum of periods */
    double samples; /* of all events but the derived; a fraction only for fractional folded text */
    uint64_t idle_samples, lost, throttled, skipped_records, duration;
    size_t processes, threads; /* those with samples */
    bool has_wall;             /* its waiting is in the event `wall` alone */
    bool has_waiting, has_times, has_source, has_code, has_types;
    VEC(ModuleShare) modules; /* heaviest first */
} About;

/* May read the database. The facts need about_free on failure too. */
MUST_USE Error *about_gather(Profile *profile, About *about);
void about_free(About *about);

/* The words for stored values, as in `info --json`. */
const char *call_graph_word(uint32_t call_graph);
const char *symbol_level_word(uint32_t symbols);
