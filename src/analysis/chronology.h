/* A view's samples along time, running and waiting, under all of its filters but the time range.
 * The timeline, the flame chart and the search for a spike read them from here. */
#pragma once

#include "analysis/select/tag_query.h"
#include "analysis/tree/analysis.h"

/* A range of time, cut into equal buckets. */
typedef struct {
    uint64_t from, to; /* nanoseconds */
    size_t buckets;
} TimeAxis;

/* `to` 0 is the end. */
TimeAxis time_axis(const Profile *profile, uint64_t from, uint64_t to, size_t buckets);

/* `buckets` gives the end. */
uint64_t time_axis_start(const TimeAxis *axis, size_t bucket);
size_t time_axis_bucket(const TimeAxis *axis, uint64_t time);

typedef struct {
    const Analysis *view;
    /* Where each kind of sample has its links. They are one for `wall`, and either may be NULL. */
    const Analysis *running, *waiting;
    Id event;     /* of `running`: the view's, or the main one while off-cpu is shown */
    bool is_time; /* running amounts are nanoseconds */
    TagQuery query;
    Analysis *made[2];
} Chronology;

/* What one sample adds to one bucket. */
typedef struct {
    const Analysis *source;
    Id total;
    WaitCause state; /* WAIT_OTHER for all of off-cpu */
    size_t bucket;
    uint64_t start, amount;
    uint64_t length; /* of the whole span, or 0 for an instant */
    uint64_t delay;  /* the part of a wait's amount that followed its wake-up */
} Slice;

typedef struct {
    void (*take)(void *context, const Slice *slice);
    void *context;
    bool spreads_samples; /* a sample of CPU time covers the period before it, not an instant */
} SliceSink;

/* Fails if the profile has no times. */
MUST_USE Error *chronology_check(const Profile *profile);

/* The analysis must outlive the chronology, which needs chronology_free on failure too. */
MUST_USE Error *chronology_open(const Analysis *analysis, Chronology *chronology);
void chronology_free(Chronology *chronology);

/* In no particular order. `progress` may be NULL. */
MUST_USE Error *chronology_scan(const Chronology *chronology, const TimeAxis *axis, SliceSink sink,
                                const Progress *progress);

/* The same for a sink that looks only at a slice's thread, so that many may come as their sum. */
MUST_USE Error *chronology_scan_threads(const Chronology *chronology, const TimeAxis *axis,
                                        SliceSink sink, const Progress *progress);
