#include "ui/browser/table.h"

#include "ui/browser/subject.h"

static ViewColumns columns_of(const Table *table)
{
    return (ViewColumns){
        total_and_self_columns, table->order == FLAT_SORT_SELF ? PART_SELF : PART_TOTAL,
        table->order == FLAT_SORT_SELF || table->order == FLAT_SORT_TOTAL, table->wholes};
}

static void draw_row(const Table *table, const Browser *browser, Canvas canvas, size_t at,
                     Amount whole, RowStyler *styler)
{
    const FlatRow *row = &table->rows.items[at];
    AUTO_BUFFER Buffer place = {0}, text = {0};
    place_text(browser->analysis->profile, row->module, (NodePlace){row->file, row->line}, &place);
    RowEnd end = {.name = row->name,
                  .style = label_style(browser, row->label),
                  .aside = row->label ? buffer_text(&place) : NULL,
                  .aside_style = STYLE_FAINT,
                  .selected = at == table->list.cursor,
                  .uncut = table->scroll > 0};
    row_end_mark(&end, STYLE_FAINT, "%s", marks_text(row->marks));
    if (browser->diff && !row->values.total.samples)
        row_end_mark(&end, STYLE_FAINT, "(gone)");
    else if (browser->diff && !values_amount(&row->values, COLUMN_OLD, PART_TOTAL).samples)
        row_end_mark(&end, STYLE_FAINT, "(new)");
    Pen pen = pen_at(canvas, 1, 0);
    columns_draw(&pen, browser, columns_of(table), &row->values, whole);
    pen = pen_at(canvas_part(canvas, pen.x, 0, canvas.width, 1), -table->scroll, 0);
    if (styler)
        styler(browser, table, at, &pen, &end, &text);
    row_end_draw(&end, canvas, pen);
}

void table_draw(Table *table, const Browser *browser, Canvas canvas, const char *caption,
                Amount whole, RowStyler *styler)
{
    Pen pen = pen_at(canvas_take_top(&canvas, canvas.height > 1), 1, 0);
    columns_draw_headings(&pen, browser, columns_of(table));
    pen_fitted(&pen, STYLE_FAINT, caption, pen_room(&pen), CUT_MIDDLE);
    List *list = &table->list;
    list_fit(list, table->rows.count, canvas.height);
    for (int y = 0; y < canvas.height && list->top + y < table->rows.count; y++)
        draw_row(table, browser, canvas_part(canvas, 0, y, canvas.width, 1), list->top + y, whole,
                 styler);
}

bool table_handle(Table *table, Request request)
{
    if (request == REQUEST_LEFT || request == REQUEST_RIGHT)
        request = request == REQUEST_LEFT ? REQUEST_SCROLL_LEFT : REQUEST_SCROLL_RIGHT;
    return scroll_sideways(&table->scroll, request);
}

const FlatRow *table_selected(const Table *table)
{
    return vec_at(&table->rows, table->list.cursor);
}

Subject table_held_row(const Table *table, const Browser *browser)
{
    if (!browser->superseded || !table_selected(table))
        return (Subject){0};
    Subject row = subject_of_row(browser->superseded, table_selected(table));
    return subject_carry(&row, browser->analysis);
}

void table_sort(Table *table, FlatOrder order)
{
    table->order = order;
    flat_sort(&table->rows, order);
    table->list.cursor = table->list.top = 0;
}

Subject table_subject(Browser *browser, void *state)
{
    const FlatRow *row = table_selected(state);
    return row ? subject_of_row(browser->analysis, row) : browser->subject;
}

RowList table_rows(void *state)
{
    Table *table = state;
    return (RowList){&table->list, table->rows.count, 1};
}

void table_release(void *state)
{
    vec_free(&((Table *)state)->rows);
}
