/* Where the browser gets a profile that keeps growing. It is not asked while a dialog is open. */
#pragma once

#include "analysis/tree/analysis.h"

typedef struct {
    /* Gives a snapshot that is newer than `shown`, which the browser frees, or NULL. */
    Error *(*next)(void *context, bool is_whole, const Profile *shown, Profile **newer);
    bool (*has_ended)(void *context);
    void *context;
    int interval_ms;
    uint64_t span;  /* the nanoseconds that a snapshot covers, unless it is whole */
    bool has_whole; /* it can give all since the start */
} SnapshotFeed;
