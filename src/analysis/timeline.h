/* Activity of each thread over time. */
#pragma once

#include "analysis/chronology.h"

typedef struct {
    Id thread;                          /* the row of its last name; 0 for the sum of all lanes */
    uint64_t start;                     /* when it is first seen within the axis */
    uint64_t *running;                  /* by bucket: weight of the chronology's event */
    uint64_t *waiting;                  /* by bucket: nanoseconds off the CPU */
    uint64_t *causes[WAIT_CAUSE_COUNT]; /* the parts of `waiting`; NULL for a cause that it lacks */
    uint64_t running_sum, waiting_sum;
} Lane;

typedef struct {
    Chronology chronology;
    TimeAxis axis;
    uint64_t peak;   /* the highest `running` of any thread's bucket */
    VEC(Lane) lanes; /* threads with samples in the span, busiest first */
    Lane all;
} Timeline;

/* Applies all of the analysis's filters but its time range. With `is_smooth`, a sample of CPU time
 * is spread over its period. The timeline must not outlive the analysis, and needs timeline_free on
 * failure too. */
MUST_USE Error *timeline_build(const Analysis *analysis, TimeAxis axis, bool is_smooth,
                               const Progress *progress, Timeline *timeline);
void timeline_free(Timeline *timeline);

/* Busiest first, or by start. Those that are there from the first bucket on count as equally old.
 */
void timeline_sort(Timeline *timeline, bool by_start);

/* Appends what a bucket's weight amounts to: "1.9 CPUs", "38% CPU", or a count. */
void timeline_describe_level(const Timeline *timeline, uint64_t running, Buffer *out);

/* The main cause of a thread's waiting, in a bucket where it hardly ran; otherwise WAIT_NONE. */
WaitCause timeline_state(const Timeline *timeline, const Lane *lane, size_t bucket);

/* The ASCII character that stands for a cause in a lane, and the word for it in a legend. */
char timeline_mark(WaitCause cause);
const char *timeline_cause_name(const Timeline *timeline, WaitCause cause);
