/* Activity over time: a chart of all threads, a lane for each, and a range to filter by. */
#include "analysis/timeline.h"
#include "analysis/select/event.h"
#include "base/memory.h"
#include "ui/browser/cells.h"
#include "ui/browser/hierarchy.h"
#include "ui/browser/subject.h"

#include <string.h>

enum {
    AXIS_TICK_EVERY = 12,
    LONG_STEP = 8
};

typedef struct {
    Timeline timeline;
    int built_for;     /* columns; 0 if it must be built */
    char *failure;     /* why it could not be */
    uint64_t from, to; /* the zoom; `to` is 0 for the end */
    size_t column, anchor;
    bool marking; /* the range runs from the anchor to the cursor */
    List lanes;
    uint32_t held_tid; /* if not 0, where the cursor goes once the lanes are built */
    int label_width, lanes_y;
} TimelineState;

static void release(void *state)
{
    TimelineState *view = state;
    timeline_free(&view->timeline);
    view->timeline = (Timeline){0};
    free(view->failure);
    view->failure = NULL;
    view->built_for = 0;
}

static size_t busiest_column(const Timeline *timeline)
{
    size_t busiest = 0;
    for (size_t column = 0; column < timeline->buckets; column++)
        if (timeline->all.running[column] > timeline->all.running[busiest])
            busiest = column;
    return busiest;
}

static void build(Browser *browser, TimelineState *view, int columns)
{
    size_t before = view->timeline.buckets;
    release(view);
    Progress progress = screen_progress(&browser->screen);
    Error *error = timeline_build(browser->analysis, view->from, view->to, (size_t)columns,
                                  &progress, &view->timeline);
    if (error) {
        timeline_free(&view->timeline);
        view->timeline = (Timeline){0};
        view->failure = string_copy(error->message);
        error_free(error);
    }
    view->built_for = columns;
    size_t buckets = view->timeline.buckets;
    view->column = before ? view->column * buckets / before : 0;
    view->anchor = before ? view->anchor * buckets / before : 0;
    if (!before)
        view->column = busiest_column(&view->timeline);
    for (size_t at = 0; view->held_tid && at < view->timeline.lanes.count; at++)
        if (browser->profile->threads.items[view->timeline.lanes.items[at].thread].tid ==
            view->held_tid)
            view->lanes.cursor = at;
    view->held_tid = 0;
}

static void reshape(Browser *browser, void *state)
{
    TimelineState *view = state;
    if (browser->superseded && view->built_for && view->lanes.cursor < view->timeline.lanes.count) {
        Id thread = view->timeline.lanes.items[view->lanes.cursor].thread;
        view->held_tid = browser->superseded->profile->threads.items[thread].tid;
    }
    view->built_for = 0;
}

static void enter(Browser *browser, void *state)
{
    TimelineState *view = state;
    if (view->failure)
        reshape(browser, state);
    view->marking &= browser->superseded != NULL;
}

typedef struct {
    size_t first, last;
} Columns;

static Columns selected_columns(const TimelineState *view)
{
    size_t anchor = view->marking ? view->anchor : view->column;
    return (Columns){MIN(anchor, view->column), MAX(anchor, view->column)};
}

static bool is_filtered_out(const Browser *browser, const Timeline *timeline, size_t column)
{
    const Shape *shape = &browser->analysis->shape;
    return timeline_bucket_start(timeline, column + 1) <= shape->from ||
           (shape->to && timeline_bucket_start(timeline, column) >= shape->to);
}

/* Draws a lane as tall as the canvas. */
static void draw_lane(const Browser *browser, const TimelineState *view, const Lane *lane,
                      uint64_t peak, Canvas canvas)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const Timeline *timeline = &view->timeline;
    Columns selected = selected_columns(view);
    for (size_t column = 0; column < timeline->buckets; column++) {
        uint64_t running = lane->running[column];
        int eighths = (int)((double)running / (double)MAX(peak, 1) * canvas.height * 8 + 0.5);
        eighths = MAX(eighths, running > 0);
        bool waits = lane->thread && timeline->has_waiting && lane->waiting[column] &&
                     (timeline->is_time ? lane->waiting[column] > 4 * running : !running);
        Style style = column >= selected.first && column <= selected.last ? STYLE_RANGE
                      : is_filtered_out(browser, timeline, column)        ? STYLE_FAINT
                      : waits                                             ? STYLE_WAITING
                                                                          : STYLE_BAR;
        for (int y = canvas.height - 1; y >= 0; y--, eighths -= 8)
            pen_text(&(Pen){canvas, view->label_width + (int)column, y}, style,
                     waits ? "░" : blocks[MAX(0, MIN(eighths, 8))]);
    }
}

static void draw_axis(const TimelineState *view, Canvas canvas)
{
    const Timeline *timeline = &view->timeline;
    Columns selected = selected_columns(view);
    Pen pen = pen_at(canvas, view->label_width, 0);
    for (size_t column = 0; column < timeline->buckets; column++) {
        bool inside = column >= selected.first && column <= selected.last;
        pen_text(&pen, inside ? STYLE_RANGE : STYLE_FAINT,
                 inside                     ? "▲"
                 : column % AXIS_TICK_EVERY ? "─"
                                            : "┬");
    }
    uint64_t tick = (timeline->to - timeline->from) / MAX(timeline->buckets / AXIS_TICK_EVERY, 1);
    int decimals = 0;
    for (uint64_t unit = 100000000; decimals < 6 && tick < unit * 100; unit /= 10)
        decimals++;
    for (size_t column = 0; column + AXIS_TICK_EVERY / 2 < timeline->buckets;
         column += AXIS_TICK_EVERY)
        pen_format(&(Pen){canvas, view->label_width + (int)column, 1}, STYLE_FAINT, "%.*f s",
                   decimals, (double)timeline_bucket_start(timeline, column) / 1e9);
}

static void draw_threads(const Browser *browser, TimelineState *view, Canvas canvas)
{
    const Timeline *timeline = &view->timeline;
    list_fit(&view->lanes, timeline->lanes.count, canvas.height);
    for (int y = 0; y < canvas.height && view->lanes.top + y < timeline->lanes.count; y++) {
        const Lane *lane = &timeline->lanes.items[view->lanes.top + y];
        const Thread *thread = &browser->profile->threads.items[lane->thread];
        AUTO_FREE char *tid = string_format("%u", thread->tid);
        Pen pen = pen_at(canvas_part(canvas, 0, y, view->label_width, 1), 1, 0);
        pen_fitted(&pen, STYLE_PLAIN, thread->name, pen_room(&pen) - (int)text_width(tid) - 2,
                   CUT_MIDDLE);
        if (view->lanes.top + y == view->lanes.cursor)
            list_draw_cursor(pen.canvas, 0, 1, pen.x);
        pen_right(&pen, STYLE_FAINT, tid, pen_room(&pen) - 1);
        draw_lane(browser, view, lane, timeline->peak, canvas_part(canvas, 0, y, canvas.width, 1));
    }
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    TimelineState *view = state;
    const Timeline *timeline = &view->timeline;
    view->label_width = MIN(canvas.width * 3 / 10, 26);
    int columns = MAX(1, canvas.width - view->label_width - 1), top = canvas.top;
    if (columns != view->built_for)
        build(browser, view, columns);
    if (view->failure) {
        draw_notice(canvas, view->failure);
        return;
    }
    Pen pen = pen_at(canvas_take_top(&canvas, canvas.height > 4), view->label_width, 0);
    pen_text(&pen, STYLE_BAR, "▇ running  ");
    pen_text(&pen, timeline->has_waiting ? STYLE_WAITING : STYLE_FAINT,
             timeline->has_waiting ? "░ waiting" : "on-CPU only: no waiting was recorded");
    int spare = canvas.height - 2 - (int)MIN(timeline->lanes.count, (size_t)canvas.height);
    Canvas chart = canvas_take_top(&canvas, MAX(canvas.height / 4, MIN(spare, canvas.height / 2)));
    pen_text(&(Pen){chart, 1, chart.height - 1}, STYLE_HEADING, "All threads");
    if (timeline->buckets)
        draw_lane(browser, view, &timeline->all, timeline->all.running[busiest_column(timeline)],
                  chart);
    draw_axis(view, canvas_take_top(&canvas, 2));
    view->lanes_y = canvas.top - top;
    draw_threads(browser, view, canvas);
}

static void describe_lane(Pen pen, const TimelineState *view, const Lane *lane, const char *name)
{
    Columns selected = selected_columns(view);
    uint64_t running = 0, waiting = 0;
    for (size_t column = selected.first; column <= selected.last; column++) {
        running += lane->running[column];
        waiting += view->timeline.has_waiting ? lane->waiting[column] : 0;
    }
    pen_format(&pen, STYLE_PLAIN, "%s: %s %s", name,
               (view->timeline.is_time ? text_duration(running) : text_count(running)).text,
               view->timeline.is_time ? "running" : "in weight");
    if (view->timeline.has_waiting)
        pen_format(&pen, STYLE_PLAIN, ", %s waiting", text_duration(waiting).text);
}

static void describe(Browser *browser, void *state, Canvas canvas)
{
    const TimelineState *view = state;
    const Timeline *timeline = &view->timeline;
    if (!timeline->buckets)
        return;
    Columns selected = selected_columns(view);
    uint64_t from = timeline_bucket_start(timeline, selected.first);
    uint64_t to = timeline_bucket_start(timeline, selected.last + 1);
    pen_format(&(Pen){canvas, 1, 0}, STYLE_PLAIN, "%.3f s to %.3f s (%s)", (double)from / 1e9,
               (double)to / 1e9, text_duration(to - from).text);
    describe_lane(pen_at(canvas, 1, 1), view, &timeline->all, "all threads");
    if (view->lanes.cursor < timeline->lanes.count) {
        const Lane *lane = &timeline->lanes.items[view->lanes.cursor];
        describe_lane(pen_at(canvas, 1, 2), view, lane,
                      browser->profile->threads.items[lane->thread].name);
    }
}

/* The columns around the busiest that are nearer to it than to the median. */
static void select_spike(TimelineState *view)
{
    const uint64_t *running = view->timeline.all.running;
    size_t count = view->timeline.buckets;
    AUTO_FREE uint64_t *sorted = NEW_ARRAY(uint64_t, count);
    memcpy(sorted, running, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_u64);
    uint64_t level = sorted[count / 2] / 2 + sorted[count - 1] / 2;
    view->anchor = view->column = busiest_column(&view->timeline);
    while (view->anchor && running[view->anchor - 1] >= level)
        view->anchor--;
    while (view->column + 1 < view->timeline.buckets && running[view->column + 1] >= level)
        view->column++;
    view->marking = true;
}

static void filter_by_range(Browser *browser, TimelineState *view)
{
    Columns selected = selected_columns(view);
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    shape.from = timeline_bucket_start(&view->timeline, selected.first);
    shape.to = timeline_bucket_start(&view->timeline, selected.last + 1);
    if (!browser_filter(browser, &shape))
        return;
    Tree *tree = browser->analysis->tree;
    browser_show(browser, VIEW_TREE, subject_of_node(tree, hierarchy_opening(tree)));
}

static void filter_by_thread(Browser *browser, const TimelineState *view)
{
    Id thread = view->timeline.lanes.items[view->lanes.cursor].thread;
    AUTO_FREE char *tid = string_format("%u", browser->profile->threads.items[thread].tid);
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    text_list_clear(&shape.threads);
    text_list_add(&shape.threads, tid);
    browser_filter(browser, &shape);
}

static void zoom(TimelineState *view, uint64_t from, uint64_t to)
{
    release(view);
    view->from = from;
    view->to = to;
    view->marking = false;
}

static bool move_in_time(TimelineState *view, Request request)
{
    bool extends = request == REQUEST_SCROLL_LEFT || request == REQUEST_SCROLL_RIGHT;
    int64_t distance = request == REQUEST_LEFT || request == REQUEST_SCROLL_LEFT     ? -1
                       : request == REQUEST_RIGHT || request == REQUEST_SCROLL_RIGHT ? 1
                                                                                     : 0;
    if (request != REQUEST_UP && request != REQUEST_DOWN)
        distance += list_distance(request, LONG_STEP + 1);
    if (extends && !view->marking) {
        view->marking = true;
        view->anchor = view->column;
    }
    view->column =
        (size_t)MAX(0, MIN((int64_t)view->column + distance, (int64_t)view->timeline.buckets - 1));
    return distance != 0;
}

static bool handle(Browser *browser, void *state, Request request)
{
    TimelineState *view = state;
    const Timeline *timeline = &view->timeline;
    Columns selected = selected_columns(view);
    if (request == REQUEST_BACK && !view->marking && view->to) {
        zoom(view, 0, 0);
    } else if (!timeline->buckets) {
        return false;
    } else if (request == REQUEST_MARK || (request == REQUEST_BACK && view->marking)) {
        view->marking = !view->marking;
        view->anchor = view->column;
    } else if (request == REQUEST_HOT_PATH) {
        select_spike(view);
    } else if (request == REQUEST_OPEN) {
        filter_by_range(browser, view);
    } else if (request == REQUEST_ZOOM) {
        zoom(view, timeline_bucket_start(timeline, selected.first),
             timeline_bucket_start(timeline, selected.last + 1));
    } else if (request == REQUEST_FOCUS && view->lanes.cursor < timeline->lanes.count) {
        filter_by_thread(browser, view);
    } else {
        return move_in_time(view, request) ||
               list_move(&view->lanes, timeline->lanes.count, request);
    }
    return true;
}

static Subject subject(Browser *browser, void *state)
{
    (void)state;
    return browser->subject;
}

/* A second click elsewhere marks the range between the two. */
static bool click(Browser *browser, void *state, int x, int y)
{
    (void)browser;
    TimelineState *view = state;
    list_click(&view->lanes, view->timeline.lanes.count, y - view->lanes_y);
    size_t column = (size_t)(x - view->label_width);
    if (x < view->label_width || column >= view->timeline.buckets)
        return false;
    bool again = view->marking && column == view->column;
    if (!again && !(view->marking && view->anchor == view->column))
        view->anchor = column;
    view->column = column;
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
    .state_size = sizeof(TimelineState),
    .hints = (const Hint[]){{REQUEST_OPEN, "what ran here"},
                            {REQUEST_HOT_PATH, "spike"},
                            {REQUEST_MARK, "range"},
                            {REQUEST_ZOOM, "zoom"},
                            {REQUEST_FOCUS, "this thread"},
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
