/* The samples of a recording that is still going on: the newest in memory and, if wanted, all of
 * them in a file without a name. */
#pragma once

#include "profile/profile.h"

typedef VEC(Sample) Samples;

/* Set `span`, and leave the rest zero. */
typedef struct {
    uint64_t span; /* nanoseconds that the newest cover */
    Samples newest;
    bool has_archive;
    int archive;
    size_t archived;
} History;

MUST_USE Error *history_open_archive(History *history);

SampleSink history_sink(History *history);

/* Drops from memory what lies before the span, if it is most of it or `is_urgent`. Returns whether
 * it dropped any. */
bool history_expire(History *history, uint64_t now, bool is_urgent);

/* Makes a profile that of the span, and gives its samples, among them what is left of those that
 * `samples` holds already. Their times count from its start. */
void history_cut(const History *history, uint64_t now, Profile *profile, Samples *samples);

/* Passes on the first `count` of the archive. Safe while more are added. */
MUST_USE Error *history_scan(const History *history, size_t count, SampleSink sink);

void history_free(History *history);
