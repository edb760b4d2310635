/* Activity over time: a lane for each thread or the flame chart of one, and a range to filter by.
 */
#include "analysis/select/event.h"
#include "base/memory.h"
#include "ui/browser/cells.h"
#include "ui/browser/hierarchy.h"
#include "ui/browser/subject.h"
#include "ui/views/timeline_draw.h"

#include <string.h>

enum {
    LONG_STEP = 8,
    ZOOM_FACTOR = 4
};

static uint64_t column_middle(const TimeAxis *axis, size_t column)
{
    uint64_t start = time_axis_start(axis, column);
    return start + (time_axis_start(axis, column + 1) - start) / 2;
}

static void discard(TimelineState *view)
{
    flame_chart_free(&view->chart);
    timeline_free(&view->timeline);
    free(view->failure);
    view->failure = NULL;
    view->spike = (Spike){0};
    view->built_for = 0;
}

static void release(void *state)
{
    TimelineState *view = state;
    discard(view);
    vec_free(&view->wider);
}

static void put_cursor(TimelineState *view, size_t anchor, size_t column)
{
    view->anchor = anchor;
    view->column = column;
    view->anchor_time = column_middle(&view->timeline.axis, anchor);
    view->time = column_middle(&view->timeline.axis, column);
    view->is_placed = true;
    view->spike = (Spike){0};
}

static void choose_lane(TimelineState *view, size_t index)
{
    view->lanes.cursor = index;
    Id thread = index < view->timeline.lanes.count ? view->timeline.lanes.items[index].thread : 0;
    if (thread != view->thread)
        flame_chart_free(&view->chart);
    view->thread = thread;
}

/* Keeps the cursor on its thread, and at first puts it on the busiest. */
static void order_lanes(const Browser *browser, TimelineState *view)
{
    Timeline *timeline = &view->timeline;
    timeline_sort(timeline, false);
    bool has_lane = false;
    VEC_EACH (lane, &timeline->lanes) {
        if (view->held_tid && browser->profile->threads.items[lane->thread].tid == view->held_tid)
            view->thread = lane->thread;
        has_lane |= lane->thread == view->thread;
    }
    if (!has_lane && !(view->shows_chart && view->thread))
        choose_lane(view, 0);
    view->held_tid = 0;
    timeline_sort(timeline, !view->by_load);
    for (size_t at = 0; at < timeline->lanes.count; at++)
        if (timeline->lanes.items[at].thread == view->thread)
            view->lanes.cursor = at;
    view->shows_chart &= view->thread != 0;
}

static void fail(TimelineState *view, Error *error)
{
    int columns = view->built_for;
    discard(view);
    view->built_for = columns;
    view->failure = string_copy(error->message);
    error_free(error);
}

static void build(Browser *browser, TimelineState *view, int columns)
{
    Spike spike = {.from = view->spike.from, .to = view->spike.to};
    Timeline *timeline = &view->timeline;
    discard(view);
    view->built_for = columns;
    Progress progress = screen_progress(&browser->screen);
    TimeAxis axis = time_axis(browser->profile, view->zoom.from, view->zoom.to, (size_t)columns);
    Error *error = timeline_build(browser->analysis, axis, true, &progress, timeline);
    if (error) {
        fail(view, error);
        return;
    }
    view->anchor = time_axis_bucket(&timeline->axis, view->anchor_time);
    view->column = time_axis_bucket(&timeline->axis, view->time);
    if (!view->is_placed)
        put_cursor(view, 0, timeline_busiest_column(timeline));
    view->spike = spike;
    order_lanes(browser, view);
}

/* A chart opens on the innermost of the user's own functions. */
static size_t opening_level(const TimelineState *view)
{
    const ChartColumn *column = &view->chart.columns.items[view->column];
    for (size_t level = column->depth; level--;) {
        const Link *link = flame_chart_link(&view->chart, view->column, level);
        if (column->source->labels.items[link->label].origin == ORIGIN_MINE)
            return level;
    }
    return MAX(column->depth, 1) - 1;
}

static void build_chart(Browser *browser, TimelineState *view)
{
    Progress progress = screen_progress(&browser->screen);
    Error *error = flame_chart_build(&view->timeline.chronology, &view->timeline.axis, view->thread,
                                     &progress, &view->chart);
    if (error)
        fail(view, error);
    else if (!view->levels.height)
        view->levels.cursor = opening_level(view);
}

static void reshape(Browser *browser, void *state)
{
    TimelineState *view = state;
    if (browser->superseded && view->thread) {
        view->held_tid = browser->superseded->profile->threads.items[view->thread].tid;
        view->thread = 0;
    }
    discard(view);
}

static void enter(Browser *browser, void *state)
{
    TimelineState *view = state;
    if (view->failure)
        discard(view);
    if (!browser->superseded) {
        view->marking = false;
        view->spike = (Spike){0};
    }
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    TimelineState *view = state;
    view->label_width = view->shows_chart ? 1 : MIN(canvas.width * 3 / 10, 26);
    int columns = MAX(1, canvas.width - view->label_width - 1);
    if (columns != view->built_for)
        build(browser, view, columns);
    if (view->shows_chart && !view->failure && !view->chart.columns.count)
        build_chart(browser, view);
    if (view->failure)
        draw_notice(canvas, view->failure);
    else
        timeline_draw(browser, view, canvas);
}

static void describe(Browser *browser, void *state, Canvas canvas)
{
    const TimelineState *view = state;
    if (view->timeline.axis.buckets)
        timeline_draw_detail(browser, view, canvas);
}

/* The columns around the busiest that are nearer to it than to the median. */
static void select_busiest(TimelineState *view)
{
    const uint64_t *running = view->timeline.all.running;
    size_t count = view->timeline.axis.buckets;
    AUTO_FREE uint64_t *sorted = NEW_ARRAY(uint64_t, count);
    memcpy(sorted, running, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_u64);
    uint64_t level = sorted[count / 2] / 2 + sorted[count - 1] / 2;
    size_t first = timeline_busiest_column(&view->timeline), last = first;
    while (first && running[first - 1] >= level)
        first--;
    while (last + 1 < count && running[last + 1] >= level)
        last++;
    put_cursor(view, first, last);
}

static void select_spike(Browser *browser, TimelineState *view)
{
    const TimeAxis *axis = &view->timeline.axis;
    Progress progress = screen_progress(&browser->screen);
    Spike spike;
    if (browser_failed(browser, spike_find(&view->timeline.chronology, axis->from, axis->to,
                                           &progress, &spike)))
        return;
    view->marking = true;
    if (!spike.to) {
        select_busiest(view);
        browser_say(browser, "No stretch has unusual stacks; this is the busiest");
        return;
    }
    put_cursor(view, time_axis_bucket(axis, spike.from), time_axis_bucket(axis, spike.to - 1));
    view->spike = spike;
    view->anchor_time = spike.from;
    view->time = spike.to - 1;
    for (size_t at = 0; at < view->timeline.lanes.count; at++)
        if (view->timeline.lanes.items[at].thread == spike.thread)
            choose_lane(view, at);
}

static Subject subject(Browser *browser, void *state)
{
    const TimelineState *view = state;
    const Analysis *source = view->spike.source;
    LabelId label = view->spike.label;
    if (!source && view->chart.columns.count) {
        const ChartColumn *column = &view->chart.columns.items[view->column];
        const Link *link = flame_chart_link(&view->chart, view->column,
                                            MIN(view->levels.cursor, column->depth - 1));
        source = column->source;
        label = link ? link->label : 0;
    }
    label = label ? analysis_same_label(source, label, browser->analysis) : 0;
    return label ? subject_of_label(browser->analysis, label) : browser->subject;
}

static void keep_thread(const Browser *browser, const TimelineState *view, Shape *shape)
{
    AUTO_FREE char *tid = string_format("%u", browser->profile->threads.items[view->thread].tid);
    text_list_clear(&shape->threads);
    text_list_add(&shape->threads, tid);
}

static void filter_by_range(Browser *browser, TimelineState *view)
{
    TimeRange range = timeline_selected_range(view);
    bool has_function = view->spike.source || view->shows_chart;
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    shape.from = range.from;
    shape.to = range.to;
    if (view->shows_chart)
        keep_thread(browser, view, &shape);
    if (!browser_filter(browser, &shape))
        return;
    Tree *tree = browser->analysis->tree;
    NodeId node = has_function ? subject_node(&browser->subject) : 0;
    browser_show(browser, VIEW_TREE, subject_of_node(tree, node ? node : hierarchy_opening(tree)));
}

static void filter_by_thread(Browser *browser, const TimelineState *view)
{
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    keep_thread(browser, view, &shape);
    browser_filter(browser, &shape);
}

static void show_range(TimelineState *view, TimeRange range)
{
    discard(view);
    view->zoom = range;
    view->marking = false;
}

/* To the marked range, or else some way towards the cursor. A spike keeps its surroundings. */
static void zoom_in(const Browser *browser, TimelineState *view)
{
    const TimeAxis *axis = &view->timeline.axis;
    TimeRange range = timeline_selected_range(view);
    uint64_t length = view->spike.to  ? 3 * (range.to - range.from)
                      : view->marking ? range.to - range.from
                                      : (axis->to - axis->from) / ZOOM_FACTOR;
    length = MAX(length, axis->buckets);
    if (length >= axis->to - axis->from)
        return;
    if (view->marking)
        view->time = range.from + (range.to - range.from) / 2;
    uint64_t from = MAX(view->time - MIN(length / 2, view->time), axis->from);
    from = MIN(from, axis->to - length);
    vec_push(&view->wider, view->zoom);
    show_range(view, (TimeRange){from, MIN(from + length, profile_duration(browser->profile) + 1)});
}

/* Shifts a zoom by half its length. */
static void pan(const Browser *browser, TimelineState *view, bool forward)
{
    TimeRange zoom = view->zoom;
    uint64_t room = forward ? profile_duration(browser->profile) + 1 - zoom.to : zoom.from;
    uint64_t step = MIN((zoom.to - zoom.from) / 2, room);
    if (step)
        show_range(view, forward ? (TimeRange){zoom.from + step, zoom.to + step}
                                 : (TimeRange){zoom.from - step, zoom.to - step});
}

static bool move_in_time(const Browser *browser, TimelineState *view, Request request)
{
    bool extends = request == REQUEST_SCROLL_LEFT || request == REQUEST_SCROLL_RIGHT;
    int64_t distance = request == REQUEST_LEFT || request == REQUEST_SCROLL_LEFT     ? -1
                       : request == REQUEST_RIGHT || request == REQUEST_SCROLL_RIGHT ? 1
                                                                                     : 0;
    bool is_step = distance != 0;
    if (request != REQUEST_UP && request != REQUEST_DOWN)
        distance += list_distance(request, LONG_STEP + 1);
    if (!distance)
        return false;
    size_t anchor = view->marking ? view->anchor : view->column;
    view->marking |= extends;
    int64_t last = (int64_t)view->timeline.axis.buckets - 1;
    size_t column = (size_t)MAX(0, MIN((int64_t)view->column + distance, last));
    if (column == view->column && is_step && view->zoom.to && !view->marking)
        pan(browser, view, distance > 0);
    else
        put_cursor(view, anchor, column);
    return true;
}

static bool move_between_rows(TimelineState *view, Request request)
{
    if (view->shows_chart && (request == REQUEST_UP || request == REQUEST_DOWN)) {
        size_t level = timeline_box_level(view);
        view->levels.cursor = request == REQUEST_DOWN ? level + 1 : MAX(level, 1) - 1;
        view->spike = (Spike){0};
        return true;
    }
    request = request == REQUEST_NEXT_SPOT       ? REQUEST_DOWN
              : request == REQUEST_PREVIOUS_SPOT ? REQUEST_UP
                                                 : request;
    if (!view->timeline.lanes.count ||
        !list_move(&view->lanes, view->timeline.lanes.count, request))
        return false;
    choose_lane(view, view->lanes.cursor);
    return true;
}

static void switch_chart(TimelineState *view)
{
    view->shows_chart = !view->shows_chart;
    view->levels = (List){0};
    flame_chart_free(&view->chart);
}

static bool back_out(TimelineState *view)
{
    if (view->marking)
        view->marking = false;
    else if (view->wider.count)
        show_range(view, view->wider.items[--view->wider.count]);
    else if (view->shows_chart)
        switch_chart(view);
    else
        return false;
    view->spike = (Spike){0};
    return true;
}

static bool handle(Browser *browser, void *state, Request request)
{
    TimelineState *view = state;
    if (request == REQUEST_BACK)
        return back_out(view);
    if (!view->timeline.axis.buckets)
        return false;
    if (request == REQUEST_MARK) {
        view->marking = !view->marking;
        put_cursor(view, view->column, view->column);
    } else if (request == REQUEST_HOT_PATH) {
        select_spike(browser, view);
    } else if (request == REQUEST_OPEN) {
        filter_by_range(browser, view);
    } else if (request == REQUEST_ZOOM) {
        zoom_in(browser, view);
    } else if (request == REQUEST_SORT) {
        view->by_load = !view->by_load;
        order_lanes(browser, view);
    } else if (request == REQUEST_VARY && view->thread) {
        if (view->spike.to && !view->shows_chart)
            zoom_in(browser, view);
        switch_chart(view);
    } else if (request == REQUEST_FOCUS && view->thread && !view->shows_chart) {
        filter_by_thread(browser, view);
    } else {
        return move_in_time(browser, view, request) || move_between_rows(view, request);
    }
    return true;
}

/* Among the lanes, a second click elsewhere marks the range between the two. */
static bool click(Browser *browser, void *state, int x, int y)
{
    (void)browser;
    TimelineState *view = state;
    if (!view->shows_chart && view->timeline.lanes.count) {
        list_click(&view->lanes, view->timeline.lanes.count, y - view->rows_y);
        choose_lane(view, view->lanes.cursor);
    }
    size_t column = (size_t)(x - view->label_width);
    if (x < view->label_width || column >= view->timeline.axis.buckets)
        return false;
    if (view->shows_chart && y >= view->rows_y) {
        view->levels.cursor = view->levels.top + (size_t)(y - view->rows_y);
        view->marking = false;
        put_cursor(view, column, column);
        return false;
    }
    bool again = view->marking && column == view->column;
    bool extends = again || (view->marking && view->anchor == view->column);
    put_cursor(view, extends ? view->anchor : column, column);
    view->marking = true;
    return again;
}

static bool has_content(const Browser *browser)
{
    return profile_has_times(browser->profile);
}

const View timeline_view = {
    .name = "timeline",
    .title = "Timeline",
    .short_title = "Time",
    .state_size = sizeof(TimelineState),
    .hints = (const Hint[]){{REQUEST_OPEN, "what ran here"},
                            {REQUEST_HOT_PATH, "spike"},
                            {REQUEST_VARY, "flame chart"},
                            {REQUEST_ZOOM, "zoom"},
                            {REQUEST_MARK, "range"},
                            {REQUEST_FOCUS, "focus"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = subject,
    .has_content = has_content,
    .release = release,
    .click = click,
    .describe = describe,
    .reshape = reshape,
};
