#include "ui/cells.h"

#include "names/fit.h"
#include "ui/document.h"
#include "ui/list.h"

#include <stdio.h>
#include <string.h>

enum {
    PERCENT_WIDTH = 6,
    CHANGE_WIDTH = 8,
    SIDE_WIDTH = 8,
    ROOM_FOR_TWO_NUMBERS = 40, /* columns of the screen */
    ROOM_FOR_BAR = 70,
    ROOM_FOR_LONG_BAR = 130,
    SCROLL_STEP = 8,
    LIMIT_SCROLL = 1 << 20,
};

void pen_name(Pen *pen, Style style, const char *name, int width)
{
    AUTO_BUFFER Buffer fitted = {0};
    if (width > 0)
        names_fit(&fitted, name, (size_t)width, "…");
    pen_text(pen, style, buffer_text(&fitted));
}

bool label_matches(const Browser *browser, const Analysis *analysis, LabelId label)
{
    const Search *search = analysis == browser->old ? &browser->old_search : &browser->search;
    return label && search->labels && search->labels[label];
}

Style label_style(const Browser *browser, const Analysis *analysis, LabelId label)
{
    static const Style by_origin[ORIGIN_COUNT] = {STYLE_MINE, STYLE_LIBRARY, STYLE_KERNEL};
    if (label_matches(browser, analysis, label))
        return STYLE_MATCH;
    const Label *row = &analysis->labels.items[label];
    return row->kind == LABEL_MARKER ? STYLE_WARNING
           : label_is_frame(row)     ? by_origin[row->origin]
                                     : STYLE_PLAIN;
}

NumberText amount_text(const Browser *browser, Amount amount, Amount whole)
{
    if (browser->numbers < NUMBERS_SAMPLES)
        return share_text(amount_percent(amount, whole) / 100);
    const Selection *selection = &browser->analysis->selection;
    return browser->numbers == NUMBERS_SAMPLES ? selection_samples_text(selection, amount.samples)
                                               : selection_weight_text(selection, amount.weight);
}

static int number_width(const Browser *browser)
{
    Amount all = browser->analysis->selection.sum;
    int widest = (int)text_width(amount_text(browser, all, all).text);
    return browser->numbers < NUMBERS_SAMPLES ? PERCENT_WIDTH : MAX(widest, PERCENT_WIDTH + 1);
}

static int bar_width(const Pen *pen)
{
    return pen->canvas.width >= ROOM_FOR_LONG_BAR ? 16 : pen->canvas.width >= ROOM_FOR_BAR ? 5 : 0;
}

void pen_share_heading(Pen *pen, const Browser *browser, const char *heading)
{
    pen_right(pen, STYLE_HEADING, heading, number_width(browser));
    pen->x += bar_width(pen) + (bar_width(pen) > 0) + 1;
}

void pen_amount_headings(Pen *pen, const Browser *browser, const char *left, const char *right)
{
    bool both = pen->canvas.width >= ROOM_FOR_TWO_NUMBERS;
    if (both) {
        pen_right(pen, STYLE_HEADING, left, number_width(browser));
        pen->x++;
    }
    pen_share_heading(pen, browser, both ? right : left);
}

static void pen_amount(Pen *pen, Style style, const Browser *browser, Amount amount, Amount whole)
{
    pen_right(pen, style, amount.samples ? amount_text(browser, amount, whole).text : "",
              number_width(browser));
    pen->x++;
}

static void pen_amount_bar(Pen *pen, Amount amount, Amount whole)
{
    pen_bar(pen, STYLE_BAR, amount_percent(amount, whole) / 100, bar_width(pen));
    pen->x += bar_width(pen) > 0;
}

void pen_share(Pen *pen, const Browser *browser, Amount amount, Amount whole)
{
    pen_amount(pen, STYLE_PLAIN, browser, amount, whole);
    pen_amount_bar(pen, amount, whole);
}

void pen_amounts(Pen *pen, const Browser *browser, Amount total, Amount self, Amount barred,
                 Amount whole)
{
    pen_amount(pen, STYLE_PLAIN, browser, total, whole);
    if (pen->canvas.width >= ROOM_FOR_TWO_NUMBERS)
        pen_amount(pen, style_for_share(amount_percent(self, whole) / 100), browser, self, whole);
    pen_amount_bar(pen, barred, whole);
}

Style change_style(const Change *change)
{
    return !change->significant ? STYLE_FAINT : change->percent > 0 ? STYLE_WORSE : STYLE_BETTER;
}

void pen_change_headings(Pen *pen, const char *what)
{
    pen_right(pen, STYLE_HEADING, what, CHANGE_WIDTH);
    if (pen->canvas.width >= ROOM_FOR_TWO_NUMBERS) {
        pen_right(pen, STYLE_HEADING, "Old", SIDE_WIDTH + 1);
        pen_right(pen, STYLE_HEADING, "New", SIDE_WIDTH + 1);
    }
    pen->x += 2;
}

static void pen_side(Pen *pen, const Diff *diff, const Analysis *side, Amount amount)
{
    NumberText text = selection_weight_text(&side->selection, amount.weight);
    if (diff->basis == DIFF_BY_SHARE)
        text = share_text(
            amount_percent(amount, side == diff->old ? diff->total.old : diff->total.new) / 100);
    else if (text_width(text.text) > SIDE_WIDTH)
        snprintf(text.text, sizeof text.text, "%.2e", (double)amount.weight);
    pen_right(pen, STYLE_PLAIN, amount.samples ? text.text : "-", SIDE_WIDTH + 1);
}

void pen_change(Pen *pen, const Diff *diff, const Change *change)
{
    NumberText text;
    snprintf(text.text, sizeof text.text, "%s%+.*f%%", change->significant ? "" : "≈",
             change->percent < 1000, change->percent);
    pen_right(pen, change_style(change), text.text, CHANGE_WIDTH);
    if (pen->canvas.width >= ROOM_FOR_TWO_NUMBERS) {
        pen_side(pen, diff, diff->old, change->old);
        pen_side(pen, diff, diff->new, change->new);
    }
    pen->x += 2;
}

void place_text(const Profile *profile, Id module, NodePlace place, Buffer *out)
{
    buffer_add(out, path_base_name(place.file ? profile->files.items[place.file].path
                                              : profile->modules.items[module].path));
    if (place.file && place.line)
        buffer_format(out, ":%u", place.line);
}

void row_end_mark(RowEnd *end, Style style, const char *format, ...)
{
    if (end->mark_count == COUNT_OF(end->marks))
        return;
    char *text = end->marks[end->mark_count].text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof end->marks->text, format, arguments);
    va_end(arguments);
    end->marks[end->mark_count].style = style;
    end->mark_count += *text != '\0';
}

/* The commonest mark gives way before the name does. */
static const char *mark_text(const RowEnd *end, size_t at, bool tight)
{
    const char *text = end->marks[at].text;
    return tight && strcmp(text, marks_text(MARK_INLINED)) == 0 ? "(i)" : text;
}

static int marks_width(const RowEnd *end, bool tight)
{
    int width = 0;
    for (size_t at = 0; at < end->mark_count; at++)
        width += 1 + (int)text_width(mark_text(end, at, tight));
    return width;
}

void row_end_draw(const RowEnd *end, Canvas row, Pen pen)
{
    int from = pen.x, room = pen_room(&pen);
    bool tight = !end->uncut && (int)text_width(end->name) + marks_width(end, false) > room;
    int marks = marks_width(end, tight);
    if (end->uncut)
        pen_text(&pen, end->style, end->name);
    else
        pen_name(&pen, end->style, end->name, MAX(room - marks, room / 2));
    int inset = pen.canvas.left - row.left;
    if (end->selected)
        list_draw_cursor(row, 0, inset + MAX(from, 0), inset + pen.x);
    else if (end->style == STYLE_MATCH)
        pen_text(&(Pen){row, 0, 0}, STYLE_KEY, "*");
    for (size_t at = 0; at < end->mark_count; at++) {
        pen.x++;
        pen_text(&pen, end->marks[at].style, mark_text(end, at, tight));
    }
    if (end->aside && (int)text_width(end->aside) + 3 <= pen_room(&pen))
        pen_right(&pen, end->aside_style, end->aside, pen_room(&pen) - 1);
}

bool scroll_sideways(int *scroll, Request request)
{
    if (request != REQUEST_SCROLL_LEFT && request != REQUEST_SCROLL_RIGHT)
        return false;
    *scroll += request == REQUEST_SCROLL_LEFT ? -SCROLL_STEP : SCROLL_STEP;
    *scroll = MAX(0, MIN(*scroll, LIMIT_SCROLL));
    return true;
}

void draw_notice(Canvas canvas, const char *text)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    document_text(&document, STYLE_PLAIN, text);
    document_wrap(&document, canvas.width - 8, &rows);
    int x = rows.count == 1 ? (canvas.width - (int)text_width(text)) / 2 : 4;
    for (int y = 0; y < (int)rows.count; y++)
        passage_draw(&rows.items[y], pen_at(canvas, x, canvas.height / 3 + y));
}
