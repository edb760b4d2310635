/* One line of progress on stderr, if that is a terminal. */
#pragma once

#include "base/progress.h"

#include <pthread.h>

typedef struct {
    Progress progress; /* hand this on; it may be called from any thread */
    pthread_mutex_t lock;
    bool is_wanted, is_shown;
    const char *stage;
    uint64_t stage_started, last_drawn, started;
} Meter;

void meter_start(Meter *meter);

/* Erases the line. Returns the nanoseconds since the start. */
uint64_t meter_stop(Meter *meter);
