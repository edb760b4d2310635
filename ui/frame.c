#include "ui/frame.h"

#include "analysis/columns/column_set.h"
#include "analysis/diff/diff_caveats.h"
#include "analysis/select/event.h"
#include "analysis/select/shape_text.h"
#include "base/memory.h"
#include "ui/actions/detail.h"
#include "ui/actions/filters.h"
#include "ui/actions/live_view.h"
#include "ui/actions/notes.h"
#include "ui/browser/cells.h"
#include "ui/browser/headline.h"
#include "ui/tabs.h"
#include "ui/widgets/document.h"

#include <string.h>

/* The least height of the screen for each part. */
enum {
    HEIGHT_FOR_FOOTER = 3,
    HEIGHT_FOR_HEADER = 5,
    HEIGHT_FOR_TABS = 8,
    HEIGHT_FOR_DETAIL = 14,
};

/* Returns the number of them, and the first one's summary. */
static size_t find_warnings(const Analysis *analysis, const char **first)
{
    const Profile *profile = analysis->profile;
    size_t count = 0;
    EACH_ID (id, &profile->warnings)
        if (profile->warnings.items[id].level == WARNING_DISTORTS && !count++)
            *first = profile->warnings.items[id].summary;
    if (analysis->selection.caveat && !count++)
        *first = "one core type only";
    return count;
}

/* Returns the column where it starts. */
static int draw_warning(const Browser *browser, Canvas row)
{
    const char *summary = "";
    size_t count = browser->diff ? find_warnings(browser->diff->old, &summary) : 0;
    count += find_warnings(browser->analysis, &summary);
    AUTO_BUFFER Buffer unlike = {0};
    if (browser->diff)
        diff_caveats(browser->diff, &unlike);
    if (unlike.length && !count++)
        summary = "made differently";
    if (!count)
        return row.width;
    AUTO_BUFFER Buffer tail = {0};
    if (count > 1)
        buffer_format(&tail, " +%zu", count - 1);
    buffer_format(&tail, " (%s) ", browser_key(browser, REQUEST_INFO).text);
    int width = MIN((int)text_width(summary), row.width * 2 / 5);
    int start = row.width - 2 - width - (int)text_width(buffer_text(&tail));
    Pen pen = pen_at(row, start, 0);
    pen_text(&pen, STYLE_WARNING, "! ");
    pen_fitted(&pen, STYLE_WARNING, summary, width, CUT_END);
    pen_text(&pen, STYLE_WARNING, buffer_text(&tail));
    return start - 1;
}

/* A fact that does not fit is left out whole. */
static void PRINTF_LIKE(3, 4) add_fact(Pen *pen, Style style, const char *format, ...)
{
    AUTO_BUFFER Buffer text = {0};
    BUFFER_FORMAT_REST(&text, format);
    if (text.length && (int)text_width(buffer_text(&text)) + 3 <= pen_room(pen)) {
        pen_text(pen, STYLE_FAINT, " · ");
        pen_text(pen, style, buffer_text(&text));
    }
}

static void add_profile_facts(Pen *pen, const Browser *browser)
{
    const Selection *selection = &browser->analysis->selection;
    Amount shown = browser->analysis->tree->nodes.items[0].total;
    NumberText samples = selection_samples_text(selection, shown.samples);
    bool is_wall = selection->event && selection->event == wall_event(browser->profile);
    if (is_wall)
        add_fact(pen, STYLE_PLAIN, "%s%s in all",
                 selection_weight_text(selection, shown.weight).text,
                 selection->is_time ? "" : " spans");
    else if (shown.samples == selection->all.samples)
        add_fact(pen, STYLE_PLAIN, "%s sample%s", samples.text,
                 shown.samples == selection->scale ? "" : "s");
    else
        add_fact(pen, STYLE_PLAIN, "%s of %s samples", samples.text,
                 selection_samples_text(selection, selection->all.samples).text);
    const Profile *profile = browser->profile;
    if (profile->recordings.count > 2)
        add_fact(pen, STYLE_PLAIN, "%zu recordings", profile->recordings.count - 1);
    else if (vec_last(&profile->recordings).duration)
        add_fact(pen, STYLE_PLAIN, "%s%s",
                 text_duration(vec_last(&profile->recordings).duration).text,
                 is_wall ? " elapsed" : "");
    if (browser->thread_count > 1)
        add_fact(pen, STYLE_PLAIN, "%s threads", text_count(browser->thread_count).text);
}

static void add_diff_facts(Pen *pen, const Diff *diff)
{
    add_fact(pen, STYLE_PLAIN, "%s → %s",
             selection_weight_text(&diff->old->selection, diff->total.old.weight).text,
             selection_weight_text(&diff->new->selection, diff->total.new.weight).text);
    add_fact(pen, change_style(diff->total), "%+.1f%%%s", diff->total.percent,
             diff->total.significant ? "" : ", within noise");
}

static void draw_header(const Browser *browser, Canvas row)
{
    Pen pen = pen_at(canvas_part(row, 0, 0, draw_warning(browser, row), 1), 1, 0);
    if (browser->diff) {
        pen_fitted(&pen, STYLE_TITLE, path_base_name(browser->diff->old->profile->path),
                   row.width / 5, CUT_MIDDLE);
        pen_text(&pen, STYLE_TITLE, " → ");
    }
    pen_fitted(&pen, STYLE_TITLE, path_base_name(browser->profile->path),
               row.width / (browser->diff ? 5 : 3), CUT_MIDDLE);
    if (browser->diff)
        add_diff_facts(&pen, browser->diff);
    if (browser->live.feed) {
        AUTO_FREE char *state = live_view_state(browser);
        add_fact(&pen, browser->live.is_frozen ? STYLE_WARNING : STYLE_TITLE, "%s", state);
    }
    add_fact(&pen, STYLE_PLAIN, "%s", browser->analysis->selection.name);
    if (!browser->diff)
        add_profile_facts(&pen, browser);
}

static void draw_breadcrumb(const Browser *browser, Canvas *canvas)
{
    AUTO_BUFFER Buffer trail = {0};
    bool can_undo = filters_describe(browser, &trail);
    if (!trail.length)
        return;
    Pen pen = pen_at(canvas_take_top(canvas, 1), 1, 0);
    pen_fitted(&pen, STYLE_FILTER, buffer_text(&trail), pen_room(&pen) - 10, CUT_FRONT);
    pen.x += 2;
    if (can_undo)
        screen_draw_hints(&browser->screen, &pen, (const Hint[]){{REQUEST_UNDO, "undo"}, {0}});
}

static void draw_usable_hints(const Browser *browser, Pen *pen, const Hint *hints)
{
    for (; hints && hints->request; hints++)
        if (browser_view(browser, VIEW_ANNOTATE) ||
            hints->request != (browser->view == VIEW_LINES ? REQUEST_OPEN : REQUEST_ANNOTATE))
            screen_draw_hints(&browser->screen, pen, (const Hint[]){*hints, {0}});
}

/* The rule under the view carries the search, or else the view's own keys. */
static void draw_rule(const Browser *browser, Canvas row)
{
    canvas_fill(row, STYLE_FAINT, "─");
    Pen pen = pen_at(canvas_part(row, 0, 0, row.width - 1, 1), 1, 0);
    pen_text(&pen, STYLE_PLAIN, " ");
    if (!browser->sought) {
        const View *view = browser_view(browser, browser->view);
        if (view->has_columns && column_set_is(browser->analysis))
            draw_usable_hints(browser, &pen, (const Hint[]){{REQUEST_SORT_BY, "next column"}, {0}});
        draw_usable_hints(browser, &pen, view->hints);
        return;
    }
    pen_text(&pen, STYLE_KEY, "/");
    pen_fitted(&pen, STYLE_MATCH, browser->sought, row.width / 4, CUT_END);
    pen_format(&pen, STYLE_PLAIN, " matches %.1f%%, in %zu function%s  ",
               amount_percent(browser->search.total, browser->analysis->selection.sum),
               browser->search.count, browser->search.count == 1 ? "" : "s");
    draw_usable_hints(
        browser, &pen,
        (const Hint[]){{REQUEST_NEXT_MATCH, "next"}, {REQUEST_PAGE, "who calls it"}, {0}});
}

static void draw_footer(const Browser *browser, Canvas row)
{
    const Shape *shape = &browser->analysis->shape;
    AUTO_FREE char *inlined = string_format("inlined:%s", shape_choice(shape, "inline").text);
    AUTO_FREE char *names = string_format("names:%s", shape_choice(shape, "names").text);
    AUTO_FREE char *library = string_format("library:%s", shape_choice(shape, "library").text);
    const Hint toggles[] = {
        {REQUEST_INLINE, inlined},
        {REQUEST_NAMES, names},
        {REQUEST_RECURSION_MARKS, browser->marks_recursion ? "recursion:on" : "recursion:off"},
        {REQUEST_LIBRARY, library},
        {REQUEST_SEARCH, "search"},
        {0}};
    const Hint live[] = {{REQUEST_FREEZE, browser->live.is_frozen ? "go on" : "freeze"},
                         {REQUEST_SPAN, browser->live.is_whole ? "newest" : "all"},
                         {REQUEST_KEEP, "save"},
                         toggles[0],
                         toggles[3],
                         toggles[4],
                         {0}};
    int help = (int)(text_width(browser_key(browser, REQUEST_HELP).text) + strlen(" help"));
    screen_draw_hints(&browser->screen,
                      &(Pen){canvas_part(row, 0, 0, row.width - help - 1, 1), 1, 0},
                      browser->live.feed ? live : toggles);
    screen_draw_hints(&browser->screen, &(Pen){row, row.width - help, 0},
                      (const Hint[]){{REQUEST_HELP, "help"}, {0}});
}

/* A long message grows upwards from the last row. */
static void draw_message(const Browser *browser, Canvas canvas)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    document_text(&document, STYLE_FILTER, buffer_text(&browser->message));
    document_wrap(&document, canvas.width - 2, &rows);
    Canvas room = canvas_take_bottom(&canvas, (int)MIN(rows.count, DETAIL_ROWS + 1));
    canvas_fill(room, STYLE_PLAIN, " ");
    for (int y = 0; y < room.height; y++)
        passage_draw(&rows.items[y], pen_at(room, 1, y));
}

static void draw_view(Browser *browser, Canvas detail)
{
    const View *view = browser_view(browser, browser->view);
    void *state = browser->states[browser->view];
    if (browser->view != VIEW_TIMELINE && !tree_has_children(browser->analysis->tree, 0)) {
        draw_notice(browser->body, browser->analysis->selection.all.samples
                                       ? "No samples pass the filters."
                                       : "This profile has no samples of this event.");
        return;
    }
    view->draw(browser, state, browser->body);
    Subject subject = view->subject(browser, state);
    if (view->describe)
        view->describe(browser, state, detail);
    else if (detail.height)
        detail_draw(browser, &subject, detail);
}

void frame_draw(void *context, Canvas canvas)
{
    Browser *browser = context;
    Canvas whole = canvas;
    draw_header(browser, canvas_take_top(&canvas, whole.height >= HEIGHT_FOR_HEADER));
    browser->tabs = canvas_take_top(&canvas, whole.height >= HEIGHT_FOR_TABS);
    tabs_draw(browser, browser->tabs);
    if (whole.height >= HEIGHT_FOR_TABS)
        draw_breadcrumb(browser, &canvas);
    draw_footer(browser, canvas_take_bottom(&canvas, whole.height >= HEIGHT_FOR_FOOTER));
    bool detailed = whole.height >= HEIGHT_FOR_DETAIL;
    if (detailed && browser->view == VIEW_TREE && !browser->diff)
        headline_draw(browser, &canvas);
    Canvas detail = canvas_take_bottom(&canvas, detailed ? DETAIL_ROWS : 0);
    draw_rule(browser, canvas_take_bottom(&canvas, detailed));
    if (browser->greeting && detailed)
        notes_draw_greeting(browser, &canvas);
    browser->body = canvas;
    draw_view(browser, detail);
    if (browser->message.length)
        draw_message(browser, whole);
}
