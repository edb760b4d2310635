#include "ui/views/timeline_draw.h"

#include "base/memory.h"
#include "ui/browser/cells.h"

#include <string.h>

enum {
    AXIS_TICK_EVERY = 12,
    NARROW_BOX = 12,
    LEVELS_BELOW_CURSOR = 3
};

Columns timeline_selected_columns(const TimelineState *view)
{
    size_t anchor = view->marking ? view->anchor : view->column;
    return (Columns){MIN(anchor, view->column), MAX(anchor, view->column)};
}

static TimeRange range_of(const TimelineState *view, Columns columns)
{
    const TimeAxis *axis = &view->timeline.axis;
    return (TimeRange){time_axis_start(axis, columns.first),
                       time_axis_start(axis, columns.last + 1)};
}

TimeRange timeline_selected_range(const TimelineState *view)
{
    if (view->spike.to)
        return (TimeRange){view->spike.from, view->spike.to};
    return range_of(view, view->shows_chart && !view->marking ? timeline_box_columns(view)
                                                              : timeline_selected_columns(view));
}

size_t timeline_busiest_column(const Timeline *timeline)
{
    size_t busiest = 0;
    for (size_t column = 0; column < timeline->axis.buckets; column++)
        if (timeline->all.running[column] > timeline->all.running[busiest])
            busiest = column;
    return busiest;
}

static size_t levels_in(const FlameChart *chart, size_t column)
{
    const ChartColumn *own = &chart->columns.items[column];
    return own->depth + (own->state != WAIT_NONE);
}

size_t timeline_box_level(const TimelineState *view)
{
    size_t levels = view->chart.columns.count ? levels_in(&view->chart, view->column) : 0;
    return MIN(view->levels.cursor, MAX(levels, 1) - 1);
}

static size_t box_end(const FlameChart *chart, size_t column, size_t level)
{
    while (column + 1 < chart->columns.count && flame_chart_shared(chart, column + 1) > level)
        column++;
    return column;
}

Columns timeline_box_columns(const TimelineState *view)
{
    size_t level = timeline_box_level(view), first = view->column;
    while (view->chart.columns.count && flame_chart_shared(&view->chart, first) > level)
        first--;
    return (Columns){first, box_end(&view->chart, view->column, level)};
}

static bool is_filtered_out(const Browser *browser, const TimeAxis *axis, size_t column)
{
    const Shape *shape = &browser->analysis->shape;
    return time_axis_start(axis, column + 1) <= shape->from ||
           (shape->to && time_axis_start(axis, column) >= shape->to);
}

static NumberText mark_text(WaitCause cause)
{
    return cause == WAIT_OTHER ? (NumberText){"░"} : (NumberText){{timeline_mark(cause)}};
}

/* Draws a lane as tall as the canvas. */
static void draw_lane(const Browser *browser, const TimelineState *view, const Lane *lane,
                      uint64_t peak, Canvas canvas)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const Timeline *timeline = &view->timeline;
    Columns selected = timeline_selected_columns(view);
    for (size_t column = 0; column < timeline->axis.buckets; column++) {
        uint64_t running = lane->running[column];
        int eighths = (int)((double)running / (double)MAX(peak, 1) * canvas.height * 8 + 0.5);
        eighths = MAX(eighths, running > 0);
        WaitCause cause = timeline_state(timeline, lane, column);
        Style style = column >= selected.first && column <= selected.last ? STYLE_RANGE
                      : is_filtered_out(browser, &timeline->axis, column) ? STYLE_FAINT
                      : cause == WAIT_LOCK                                ? STYLE_HOT
                      : cause                                             ? STYLE_WAITING
                                                                          : STYLE_BAR;
        for (int y = canvas.height - 1; y >= 0; y--, eighths -= 8)
            pen_text(&(Pen){canvas, view->label_width + (int)column, y}, style,
                     cause ? mark_text(cause).text : blocks[MAX(0, MIN(eighths, 8))]);
    }
}

/* Enough to tell apart times that differ by `step`. */
static int decimals_for(uint64_t step)
{
    int decimals = 0;
    for (uint64_t unit = 1000000000; decimals < 9 && step < unit; unit /= 10)
        decimals++;
    return decimals;
}

static void draw_axis(const TimelineState *view, Canvas canvas)
{
    const TimeAxis *axis = &view->timeline.axis;
    Columns selected = timeline_selected_columns(view);
    Pen pen = pen_at(canvas, view->label_width, 0);
    for (size_t column = 0; column < axis->buckets; column++) {
        bool inside = column >= selected.first && column <= selected.last;
        pen_text(&pen, inside ? STYLE_RANGE : STYLE_FAINT,
                 inside                     ? "▲"
                 : column % AXIS_TICK_EVERY ? "─"
                                            : "┬");
    }
    uint64_t width = time_axis_start(axis, 1) - axis->from;
    for (size_t column = 0; column + AXIS_TICK_EVERY / 2 < axis->buckets; column += AXIS_TICK_EVERY)
        pen_format(&(Pen){canvas, view->label_width + (int)column, 1}, STYLE_FAINT, "%.*f s",
                   MIN(decimals_for(width), 6), (double)time_axis_start(axis, column) / 1e9);
}

static void draw_thread(const Browser *browser, const TimelineState *view, size_t index, Canvas row)
{
    const Lane *lane = &view->timeline.lanes.items[index];
    const Thread *thread = &browser->profile->threads.items[lane->thread];
    AUTO_FREE char *tid = string_format("%u", thread->tid);
    Pen pen = pen_at(canvas_part(row, 0, 0, view->label_width, 1), 1, 0);
    pen_fitted(&pen, STYLE_PLAIN, thread->name, pen_room(&pen) - (int)text_width(tid) - 2,
               CUT_MIDDLE);
    if (index == view->lanes.cursor && !view->shows_chart)
        list_draw_cursor(pen.canvas, 0, 1, pen.x);
    pen_right(&pen, STYLE_FAINT, tid, pen_room(&pen) - 1);
    draw_lane(browser, view, lane, view->timeline.peak, row);
}

/* Explains the marks of some lanes. */
static void draw_legend(const Timeline *timeline, size_t first, size_t end, Canvas row)
{
    bool is_shown[WAIT_CAUSE_COUNT] = {false};
    for (size_t at = first; at < MIN(end, timeline->lanes.count); at++)
        for (size_t column = 0; column < timeline->axis.buckets; column++)
            is_shown[timeline_state(timeline, &timeline->lanes.items[at], column)] = true;
    AUTO_BUFFER Buffer level = {0};
    timeline_describe_level(timeline, timeline->peak, &level);
    Pen pen = pen_at(row, 1, 0);
    pen_format(&pen, STYLE_BAR, "█ running, %s", buffer_text(&level));
    if (!timeline->chronology.waiting)
        pen_text(&pen, STYLE_FAINT, "  on-CPU only: no waiting was recorded");
    for (WaitCause cause = WAIT_NONE + 1; cause < WAIT_CAUSE_COUNT; cause++)
        if (is_shown[cause])
            pen_format(&pen, cause == WAIT_LOCK ? STYLE_HOT : STYLE_WAITING, "  %s %s",
                       mark_text(cause).text, timeline_cause_name(timeline, cause));
}

static Style box_style(const Browser *browser, const FlameChart *chart, size_t column, size_t level)
{
    static const Style by_origin[ORIGIN_COUNT] = {STYLE_FLAME_MINE, STYLE_FLAME_LIBRARY,
                                                  STYLE_FLAME_KERNEL};
    const Link *link = flame_chart_link(chart, column, level);
    if (!link)
        return STYLE_WAITING;
    const Label *label = &chart->columns.items[column].source->labels.items[link->label];
    return browser_matches(browser, label->name) ? STYLE_FLAME_MATCH
           : label->kind == LABEL_MARKER         ? STYLE_FLAME_OTHER
                                                 : by_origin[label->origin];
}

static void draw_level(const Browser *browser, const TimelineState *view, size_t level, Canvas row)
{
    const FlameChart *chart = &view->chart;
    for (size_t first = 0, last; first < chart->columns.count; first = last + 1) {
        last = box_end(chart, first, level);
        const char *name = flame_chart_name(chart, first, level);
        if (!name)
            continue;
        Canvas box = canvas_part(row, (int)first, 0, (int)(last - first + 1), 1);
        Style style = box_style(browser, chart, first, level);
        bool is_cursor =
            level == timeline_box_level(view) && view->column >= first && view->column <= last;
        bool waits = style == STYLE_WAITING;
        canvas_fill(box, style, waits ? "░" : browser->screen.coloured ? " " : "─");
        Pen pen = pen_at(box, 0, 0);
        pen_text(&pen, style,
                 is_cursor                    ? ">"
                 : waits                      ? "░"
                 : style == STYLE_FLAME_MATCH ? "*"
                                              : "▏");
        int room = pen_room(&pen);
        if (room > (strstr(name, "::") ? 3 : NARROW_BOX))
            pen_name(&pen, style, name, room);
        else if (room > 2)
            pen_fitted(&pen, style, name, room, CUT_END);
        if (is_cursor)
            canvas_restyle(canvas_part(box, 0, 0, pen.x, 1), STYLE_CURSOR);
    }
}

static void draw_chart(const Browser *browser, TimelineState *view, Canvas canvas)
{
    size_t depth = 0;
    for (size_t column = 0; column < view->chart.columns.count; column++)
        depth = MAX(depth, levels_in(&view->chart, column));
    if (!depth)
        draw_notice(canvas, "This thread has no stacks in this range.");
    List *levels = &view->levels;
    size_t wanted = levels->cursor + 1 + (size_t)MIN(LEVELS_BELOW_CURSOR, canvas.height / 3);
    if (wanted > levels->top + canvas.height)
        levels->top = wanted - canvas.height;
    list_fit(levels, depth, canvas.height);
    for (int y = 0; y < canvas.height; y++)
        draw_level(browser, view, levels->top + y,
                   canvas_part(canvas, view->label_width, y, canvas.width, 1));
}

/* NULL if the zoom has none for the chosen thread. */
static const Lane *chosen_lane(const TimelineState *view)
{
    VEC_EACH (lane, &view->timeline.lanes)
        if (lane->thread == view->thread)
            return lane;
    return NULL;
}

static void draw_one_thread(const Browser *browser, TimelineState *view, Canvas canvas)
{
    const Thread *thread = &browser->profile->threads.items[view->thread];
    Pen pen = pen_at(canvas_take_top(&canvas, canvas.height > 4), 1, 0);
    pen_format(&pen, STYLE_HEADING, "%s (%u)", thread->name, thread->tid);
    const TimeAxis *axis = &view->timeline.axis;
    pen_format(&pen, STYLE_FAINT, " in order, %s a column  ",
               text_duration((axis->to - axis->from) / axis->buckets).text);
    screen_draw_hints(&browser->screen, &pen,
                      (const Hint[]){{REQUEST_PREVIOUS_SPOT, "previous"},
                                     {REQUEST_NEXT_SPOT, "next thread"},
                                     {0}});
    Canvas row = canvas_take_top(&canvas, 1);
    if (chosen_lane(view))
        draw_lane(browser, view, chosen_lane(view), view->timeline.peak, row);
    draw_axis(view, canvas_take_top(&canvas, 2));
    view->rows_y = canvas.top - browser->body.top;
    draw_chart(browser, view, canvas);
}

void timeline_draw(const Browser *browser, TimelineState *view, Canvas canvas)
{
    if (view->shows_chart) {
        draw_one_thread(browser, view, canvas);
        return;
    }
    const Timeline *timeline = &view->timeline;
    Canvas legend = canvas_take_top(&canvas, canvas.height > 4);
    int spare = canvas.height - 2 - (int)MIN(timeline->lanes.count, (size_t)canvas.height);
    Canvas chart = canvas_take_top(&canvas, MAX(canvas.height / 4, MIN(spare, canvas.height / 2)));
    uint64_t peak = timeline->all.running[timeline_busiest_column(timeline)];
    AUTO_BUFFER Buffer level = {0};
    timeline_describe_level(timeline, peak, &level);
    if (chart.height > 1)
        pen_right(&(Pen){chart, 0, 0}, STYLE_FAINT, buffer_text(&level), view->label_width - 1);
    pen_text(&(Pen){chart, 1, chart.height - 1}, STYLE_HEADING, "All threads");
    draw_lane(browser, view, &timeline->all, peak, chart);
    Canvas axis = canvas_take_top(&canvas, 2);
    draw_axis(view, axis);
    if (timeline->lanes.count > 1)
        screen_draw_hints(
            &browser->screen, &(Pen){canvas_part(axis, 0, 1, view->label_width, 1), 1, 0},
            (const Hint[]){{REQUEST_SORT, view->by_load ? "busiest first" : "by start"}, {0}});
    view->rows_y = canvas.top - browser->body.top;
    List *lanes = &view->lanes;
    list_fit(lanes, timeline->lanes.count, canvas.height);
    for (int y = 0; y < canvas.height && lanes->top + y < timeline->lanes.count; y++)
        draw_thread(browser, view, lanes->top + y, canvas_part(canvas, 0, y, canvas.width, 1));
    draw_legend(timeline, lanes->top, lanes->top + canvas.height, legend);
}

static uint64_t sum_over(const uint64_t *values, Columns columns)
{
    uint64_t sum = 0;
    for (size_t column = columns.first; values && column <= columns.last; column++)
        sum += values[column];
    return sum;
}

static void describe_lane(Pen *pen, const Timeline *timeline, Columns columns, const Lane *lane,
                          const char *name)
{
    uint64_t running = sum_over(lane->running, columns);
    pen_format(pen, STYLE_PLAIN, "%s: %s %s", name,
               (timeline->chronology.is_time ? text_duration(running) : text_count(running)).text,
               timeline->chronology.is_time ? "running" : "in weight");
    if (timeline->chronology.waiting && !lane->thread)
        pen_format(pen, STYLE_PLAIN, ", %s waiting",
                   text_duration(sum_over(lane->waiting, columns)).text);
    for (WaitCause cause = 0; lane->thread && cause < WAIT_CAUSE_COUNT; cause++)
        if (sum_over(lane->causes[cause], columns))
            pen_format(pen, STYLE_PLAIN, ", %s %s",
                       text_duration(sum_over(lane->causes[cause], columns)).text,
                       timeline_cause_name(timeline, cause));
}

static void describe_box(Pen pen, const TimelineState *view)
{
    const ChartColumn *column = &view->chart.columns.items[view->column];
    size_t level = timeline_box_level(view);
    const char *name = flame_chart_name(&view->chart, view->column, level);
    if (!name)
        return;
    const Profile *profile = column->source->profile;
    const Link *link = flame_chart_link(&view->chart, view->column, level);
    const StackTotal *total = &profile->totals.items[column->total];
    AUTO_BUFFER Buffer rest = {0};
    if (link) {
        const Frame *frame = &profile->frames.items[link->frame];
        buffer_add(&rest, "  ");
        place_text(profile, profile->functions.items[frame->function].module,
                   (NodePlace){frame->file, frame->line}, &rest);
    } else {
        const Thread *waker = &profile->threads.items[total->waker];
        if (total->object && *profile->wait_objects.items[total->object].name)
            buffer_format(&rest, " %s", profile->wait_objects.items[total->object].name);
        if (total->waker)
            buffer_format(&rest, ", woken by %s (%u)", waker->name, waker->tid);
    }
    pen_name(&pen, STYLE_HEADING, name, pen_room(&pen) - (int)text_width(buffer_text(&rest)));
    pen_text(&pen, STYLE_PLAIN, buffer_text(&rest));
}

void timeline_draw_detail(const Browser *browser, const TimelineState *view, Canvas canvas)
{
    const Timeline *timeline = &view->timeline;
    const Profile *profile = browser->profile;
    TimeRange range = timeline_selected_range(view);
    Columns columns = view->shows_chart && !view->marking ? timeline_box_columns(view)
                                                          : timeline_selected_columns(view);
    int decimals = MAX(decimals_for(range.to - range.from), 3);
    Pen pen = pen_at(canvas, 1, 0);
    pen_format(&pen, STYLE_PLAIN, "%.*f s to %.*f s (%s)  ", decimals, (double)range.from / 1e9,
               decimals, (double)range.to / 1e9, text_duration(range.to - range.from).text);
    if (view->spike.source) {
        AUTO_BUFFER Buffer why = {0};
        spike_describe(&view->spike, &why);
        pen_fitted(&(Pen){canvas, 1, 1}, STYLE_HEADING, buffer_text(&why), canvas.width - 2,
                   CUT_FRONT);
        return;
    }
    if (view->chart.columns.count)
        describe_box(pen_at(canvas, 1, 1), view);
    else
        describe_lane(&(Pen){canvas, 1, 1}, timeline, columns, &timeline->all, "all threads");
    const Lane *lane = chosen_lane(view);
    if (!lane)
        return;
    const Thread *thread = &profile->threads.items[lane->thread];
    const char *command = profile->processes.items[thread->process].command;
    pen_fitted(&pen, STYLE_FAINT, command ? command : "", pen_room(&pen) - 1, CUT_MIDDLE);
    describe_lane(&(Pen){canvas, 1, 2}, timeline, columns, lane, thread->name);
}
