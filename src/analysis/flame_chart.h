/* One thread's stacks along time. Each bucket shows the call that took most of it, then the call
 * that took most of that, and so on. */
#pragma once

#include "analysis/chronology.h"

typedef struct {
    const Analysis *source; /* NULL if the thread has no samples here */
    size_t first, depth;    /* in the chart's `links` */
    Id total;               /* the heaviest that ends in those links */
    WaitCause state;
} ChartColumn;

typedef struct {
    VEC(ChartColumn) columns; /* by bucket */
    U32Vec links;             /* outermost first */
} FlameChart;

/* Shows the thread under all of its names. Fills an empty chart, which needs flame_chart_free on
 * failure too, and must not outlive the chronology. */
MUST_USE Error *flame_chart_build(const Chronology *chronology, const TimeAxis *axis, Id thread,
                                  const Progress *progress, FlameChart *chart);
void flame_chart_free(FlameChart *chart);

/* The frame at a level, or NULL. */
const Link *flame_chart_link(const FlameChart *chart, size_t bucket, size_t level);

/* The frame's name; below the last frame of a wait, its cause; otherwise NULL. */
const char *flame_chart_name(const FlameChart *chart, size_t bucket, size_t level);

/* How many levels a bucket has, and the one before it too. */
size_t flame_chart_shared(const FlameChart *chart, size_t bucket);
