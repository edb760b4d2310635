#include "ui/browser/columns.h"

#include "ui/browser/column_cells.h"

#include <stdio.h>

enum {
    PERCENT_WIDTH = 6,
    DIFF_WIDTH = 8,
    ROOM_FOR_TWO_NUMBERS = 40,
    ROOM_FOR_BAR = 70,
    ROOM_FOR_LONG_BAR = 130,
};

const ViewColumn total_and_self_columns[] = {
    {CELL_AMOUNT, "Total", PART_TOTAL, 0, 0},
    {CELL_HEAT, "Self", PART_SELF, 0, ROOM_FOR_TWO_NUMBERS},
    {.kind = CELL_BAR, .room = ROOM_FOR_BAR},
    {0},
};

const ViewColumn share_columns[] = {
    {CELL_AMOUNT, "Share", PART_TOTAL, 0, 0},
    {.kind = CELL_BAR, .room = ROOM_FOR_BAR},
    {0},
};

static const ViewColumn diff_columns[] = {
    {.kind = CELL_CHANGE},
    {.kind = CELL_SIDE, .heading = "Old", .column = COLUMN_OLD, .room = ROOM_FOR_TWO_NUMBERS},
    {.kind = CELL_SIDE, .heading = "New", .column = COLUMN_NEW, .room = ROOM_FOR_TWO_NUMBERS},
    {.kind = CELL_GAP},
    {0},
};

NumberText column_amount_text(const Browser *browser, size_t column, Amount amount, Amount whole)
{
    if (browser->numbers < NUMBERS_SAMPLES)
        return share_text(amount_percent(amount, whole) / 100);
    const Selection *selection = analysis_selection(browser->analysis, column);
    return browser->numbers == NUMBERS_SAMPLES ? selection_samples_text(selection, amount.samples)
                                               : selection_weight_text(selection, amount.weight);
}

NumberText amount_text(const Browser *browser, Amount amount, Amount whole)
{
    return column_amount_text(browser, 0, amount, whole);
}

NumberText change_text(Change change)
{
    NumberText text;
    snprintf(text.text, sizeof text.text, "%s%+.*f%%", change.significant ? "" : "≈",
             change.percent < 1000, change.percent);
    return text;
}

Style change_style(Change change)
{
    return !change.significant ? STYLE_FAINT : change.percent > 0 ? STYLE_WORSE : STYLE_BETTER;
}

static NumberText side_text(const Browser *browser, const Selection *side, Amount amount)
{
    NumberText text = selection_weight_text(side, amount.weight);
    if (browser->basis == DIFF_BY_SHARE)
        text = share_text(amount_percent(amount, side->sum) / 100);
    else if (text_width(text.text) > DIFF_WIDTH)
        snprintf(text.text, sizeof text.text, "%.2e", (double)amount.weight / side->scale);
    return amount.samples ? text : (NumberText){"-"};
}

static int width_of(const Pen *pen, const Browser *browser, const ViewColumn *column)
{
    if (column->kind == CELL_BAR)
        return pen->canvas.width >= ROOM_FOR_LONG_BAR ? 16 : 5;
    if (column->kind >= CELL_CHANGE)
        return column->kind == CELL_GAP ? 0 : DIFF_WIDTH;
    Amount all = analysis_selection(browser->analysis, column->column)->sum;
    int widest = (int)text_width(column_amount_text(browser, column->column, all, all).text);
    return browser->numbers < NUMBERS_SAMPLES ? PERCENT_WIDTH : MAX(widest, PERCENT_WIDTH + 1);
}

static void draw_heading(Pen *pen, ViewColumns columns, const ViewColumn *column, int width)
{
    bool is_change = column->kind == CELL_CHANGE;
    bool ranks = is_change || (column->kind < CELL_BAR && column->part == columns.part);
    const char *heading = !is_change                  ? column->heading
                          : columns.part == PART_SELF ? "Self"
                                                      : "Total";
    NumberText text;
    snprintf(text.text, sizeof text.text, "%s%s", ranks && columns.marks_order ? "▼" : "",
             heading ? heading : "");
    pen_right(pen, STYLE_HEADING, text.text, width);
}

static void draw_cell(Pen *pen, const Browser *browser, const ViewColumn *column, Part part,
                      const Values *values, Amount whole)
{
    const Selection *selection = analysis_selection(browser->analysis, column->column);
    Amount amount = values_amount(values, column->column, part);
    whole = column->column ? selection->sum : whole;
    double share = amount_percent(amount, whole) / 100;
    int width = width_of(pen, browser, column);
    if (column->kind == CELL_BAR) {
        pen_bar(pen, STYLE_BAR, share, width);
    } else if (column->kind == CELL_CHANGE) {
        Change change = values_change(values, part);
        pen_right(pen, change_style(change), change_text(change).text, width);
    } else if (column->kind == CELL_SIDE) {
        pen_right(pen, STYLE_PLAIN, side_text(browser, selection, amount).text, width);
    } else if (column->kind != CELL_GAP) {
        pen_right(pen, column->kind == CELL_HEAT ? style_for_share(share) : STYLE_PLAIN,
                  amount.samples ? column_amount_text(browser, column->column, amount, whole).text
                                 : "",
                  width);
    }
}

/* Without values, it draws the headings. */
void columns_draw(Pen *pen, const Browser *browser, ViewColumns columns, const Values *values,
                  Amount whole)
{
    if (column_set_is(browser->analysis)) {
        bool has_self = columns.list == total_and_self_columns && columns.part == PART_TOTAL;
        column_cells_draw(pen, browser,
                          (CellRow){values, columns.part, has_self, whole, columns.wholes});
        return;
    }
    for (const ViewColumn *column = browser->diff ? diff_columns : columns.list; column->kind;
         column++) {
        if (pen->canvas.width < column->room)
            continue;
        if (values)
            draw_cell(pen, browser, column, column->kind < CELL_BAR ? column->part : columns.part,
                      values, whole);
        else
            draw_heading(pen, columns, column, width_of(pen, browser, column));
        pen->x++;
    }
}

void columns_draw_headings(Pen *pen, const Browser *browser, ViewColumns columns)
{
    columns_draw(pen, browser, columns, NULL, (Amount){0});
}
