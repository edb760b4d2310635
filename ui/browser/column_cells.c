#include "ui/browser/column_cells.h"

#include "analysis/columns/heading.h"
#include "analysis/columns/ratio.h"
#include "ui/browser/columns.h"

#include <stdio.h>

enum {
    NUMBER_WIDTH = 6,
    NARROW_HEADING = 8,
    WIDE_HEADING = 16,
    ROOM_FOR_WIDE_HEADINGS = 130,
    NAME_ROOM = 38,
};

static NumberText heading_of(const Pen *pen, const Browser *browser, size_t column)
{
    bool is_wide = pen->canvas.width >= ROOM_FOR_WIDE_HEADINGS;
    return heading_of_column(browser->analysis, column, is_wide ? WIDE_HEADING : NARROW_HEADING);
}

static int number_width(const Browser *browser, size_t column)
{
    Amount all = analysis_selection(browser->analysis, column)->sum;
    int widest = (int)text_width(column_amount_text(browser, column, all, all).text);
    return browser->numbers < NUMBERS_SAMPLES ? NUMBER_WIDTH : MAX(widest, NUMBER_WIDTH + 1);
}

/* With the cell before it, which parts it from its neighbour or marks the order. */
static int width_of(const Pen *pen, const Browser *browser, size_t column)
{
    int heading = (int)text_width(heading_of(pen, browser, column).text);
    return 1 + MAX(heading, number_width(browser, column));
}

static void draw_amount(Pen *pen, const Browser *browser, CellRow row, size_t column, int width)
{
    Amount amount = values_amount(row.values, column, row.part);
    Amount whole = !column      ? row.whole
                   : row.wholes ? values_amount(row.wholes, column, PART_TOTAL)
                                : analysis_selection(browser->analysis, column)->sum;
    bool is_heat = row.part == PART_SELF || browser->view == VIEW_ANNOTATE;
    pen_right(pen, is_heat ? style_for_share(amount_percent(amount, whole) / 100) : STYLE_PLAIN,
              amount.samples ? column_amount_text(browser, column, amount, whole).text : "", width);
}

static void draw_column(Pen *pen, const Browser *browser, CellRow row, size_t column, int width)
{
    if (row.values) {
        draw_amount(pen, browser, row, column, width);
        return;
    }
    AUTO_BUFFER Buffer heading = {0};
    buffer_format(&heading, "%s%s", column ? "" : "▼", heading_of(pen, browser, column).text);
    pen_right(pen, STYLE_HEADING, buffer_text(&heading), width);
}

/* Returns the number of columns left out. They scroll, so that the sorted one is in view. */
static size_t draw_columns(Pen *pen, const Browser *browser, CellRow row, int end)
{
    const Analysis *analysis = browser->analysis;
    size_t first = analysis->lead_position, stop = first + 1;
    int room = end - pen->x - width_of(pen, browser, 0);
    while (first && (room -= width_of(pen, browser, column_set_at(analysis, first - 1))) >= 0)
        first--;
    while (stop < analysis->columns.count &&
           (room -= width_of(pen, browser, column_set_at(analysis, stop))) >= 0)
        stop++;
    for (size_t at = first; at < stop; at++) {
        size_t column = column_set_at(analysis, at);
        draw_column(pen, browser, row, column, width_of(pen, browser, column));
    }
    return analysis->columns.count - (stop - first);
}

void column_cells_draw(Pen *pen, const Browser *browser, CellRow row)
{
    const Analysis *analysis = browser->analysis;
    int end = MAX(pen->canvas.width - NAME_ROOM, pen->canvas.width / 2);
    Ratios ratios = ratios_find(analysis);
    size_t missing = draw_columns(pen, browser, row, ratios.count ? end - NUMBER_WIDTH - 1 : end);
    size_t shown = 0;
    for (; shown < ratios.count && pen->x + NUMBER_WIDTH < end; shown++) {
        Ratio ratio = ratios.items[shown];
        pen_right(pen, row.values ? STYLE_PLAIN : STYLE_HEADING,
                  row.values ? ratio_text(analysis, ratio, row.values, row.part).text
                             : ratio.kind->heading,
                  NUMBER_WIDTH + 1);
    }
    missing += ratios.count - shown;
    bool is_self = row.part == PART_SELF;
    int self_width = number_width(browser, 0) + 1;
    if (row.has_self && !missing && pen->x + self_width <= end) {
        row.part = PART_SELF;
        if (row.values)
            draw_amount(pen, browser, row, 0, self_width);
        else
            pen_right(pen, STYLE_HEADING, "Self", self_width);
    }
    pen->x++;
    if (row.values)
        return;
    if (missing)
        pen_format(pen, STYLE_HEADING, "+%zu ", missing);
    if (is_self)
        pen_text(pen, STYLE_FAINT, "without callees  ");
}
