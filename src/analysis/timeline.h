/* Activity of each thread over time. */
#pragma once

#include "analysis/tree/analysis.h"

typedef struct {
    Id thread;         /* the row of its last name; 0 for the sum of all lanes */
    uint64_t *running; /* by bucket: weight of `event` */
    uint64_t *waiting; /* by bucket: nanoseconds off the CPU */
    uint64_t running_sum, waiting_sum;
} Lane;

typedef struct {
    uint64_t from, to; /* nanoseconds */
    size_t buckets;
    Id event;         /* the analysis's, or the main one while waiting is shown */
    bool is_time;     /* `running` is in nanoseconds */
    bool has_waiting; /* otherwise the profile is on-CPU only */
    uint64_t peak;    /* the highest `running` of any thread's bucket */
    VEC(Lane) lanes;  /* threads with samples in the span, busiest first */
    Lane all;
} Timeline;

/* Fails if the profile has no times. */
MUST_USE Error *timeline_check(const Profile *profile);

/* Covers from..to, where `to` 0 is the end, under all of the analysis's filters but its own time
 * range. The timeline needs timeline_free on failure too. */
MUST_USE Error *timeline_build(const Analysis *analysis, uint64_t from, uint64_t to, size_t buckets,
                               const Progress *progress, Timeline *timeline);
void timeline_free(Timeline *timeline);

/* When a bucket starts; `buckets` gives the end. */
uint64_t timeline_bucket_start(const Timeline *timeline, size_t bucket);
