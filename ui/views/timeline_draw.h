/* The state of the timeline view, and how it is drawn. */
#pragma once

#include "analysis/flame_chart.h"
#include "analysis/spike.h"
#include "analysis/timeline.h"
#include "ui/browser/browser.h"

typedef struct {
    uint64_t from, to; /* `to` is 0 for the end */
} TimeRange;

typedef struct {
    Timeline timeline;
    int built_for; /* columns; 0 if it must be built */
    char *failure; /* why it could not be */
    TimeRange zoom;
    VEC(TimeRange) wider; /* the zooms to go back to */
    size_t column, anchor;
    bool marking;   /* the range runs from the anchor to the cursor */
    bool is_placed; /* the cursor is at `time`, whatever the columns */
    uint64_t time, anchor_time;
    Spike spike; /* the marked range more exactly, until the cursor moves */

    List lanes;
    bool by_load;
    Id thread;         /* whose lane the cursor is on, even while a zoom lacks it */
    uint32_t held_tid; /* if not 0, that thread in a newer snapshot */

    bool shows_chart; /* of that thread, in place of the lanes */
    FlameChart chart; /* empty if it must be built */
    List levels;

    int label_width, rows_y;
} TimelineState;

typedef struct {
    size_t first, last;
} Columns;

Columns timeline_selected_columns(const TimelineState *view);
TimeRange timeline_selected_range(const TimelineState *view);
size_t timeline_busiest_column(const Timeline *timeline);

/* The chart's box at the cursor: its level, which the cursor's may exceed, and its columns. */
size_t timeline_box_level(const TimelineState *view);
Columns timeline_box_columns(const TimelineState *view);

void timeline_draw(const Browser *browser, TimelineState *view, Canvas canvas);
void timeline_draw_detail(const Browser *browser, const TimelineState *view, Canvas canvas);
