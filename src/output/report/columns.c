#include "output/report/columns.h"

#include "output/report/column_cells.h"
#include "profile/wall.h"

#include <string.h>

static const ReportColumn diff_columns[][5] = {
    [PART_TOTAL] = {{"Change", 8, NUMBER_CHANGE, PART_TOTAL, 0},
                    {"", -5, NUMBER_NOISE, PART_TOTAL, 0},
                    {"Old", 13, NUMBER_SIDE, PART_TOTAL, COLUMN_OLD},
                    {"New", 13, NUMBER_SIDE, PART_TOTAL, COLUMN_NEW}},
    [PART_SELF] = {{"Change", 8, NUMBER_CHANGE, PART_SELF, 0},
                   {"", -5, NUMBER_NOISE, PART_SELF, 0},
                   {"Old", 13, NUMBER_SIDE, PART_SELF, COLUMN_OLD},
                   {"New", 13, NUMBER_SIDE, PART_SELF, COLUMN_NEW}},
};

const ReportColumn *columns_choose(const Page *page, const ReportColumn *own, Part part)
{
    return page->analysis->diff ? diff_columns[part] : own;
}

/* Of bytes, wall time and the like, the amount says more than the number of samples. */
static bool shows_amount(const Page *page, const Selection *selection)
{
    return selection->unit ||
           (selection->is_time &&
            event_is_wall(&page->analysis->profile->events.items[selection->event]));
}

static NumberText number_text(const Page *page, const ReportColumn *column, const Values *values,
                              Amount whole)
{
    const Selection *selection = analysis_selection(page->analysis, column->column);
    Amount amount = values_amount(values, column->column, column->part);
    NumberText text = {""};
    switch (column->kind) {
    case NUMBER_PERCENT:
        return percent_text(amount, column->column ? selection->sum : whole);
    case NUMBER_SAMPLES:
        return shows_amount(page, selection) ? selection_weight_text(selection, amount.weight)
                                             : selection_samples_text(selection, amount.samples);
    case NUMBER_SIDE:
        return !amount.samples ? (NumberText){"-"}
               : page->analysis->diff->basis == DIFF_BY_SHARE
                   ? percent_text(amount, selection->sum)
                   : selection_weight_text(selection, amount.weight);
    case NUMBER_CHANGE:
        snprintf(text.text, sizeof text.text, "%+.2f%%",
                 values_change(values, column->part).percent);
        break;
    case NUMBER_NOISE:
        return values_change(values, column->part).significant ? text : (NumberText){"noise"};
    }
    return text;
}

static void write_cell(const Page *page, const ReportColumn *column, const char *text)
{
    fprintf(page->out, column[1].heading ? "%*s " : "%*s  ", column->width, text);
}

void columns_write_heading(const Page *page, const ReportColumn *columns, const char *names)
{
    if (column_set_is(page->analysis)) {
        AUTO_BUFFER Buffer cells = {0};
        column_cells_head(page->analysis, &cells);
        fprintf(page->out, "%s %s\n", buffer_text(&cells), names);
        return;
    }
    for (; columns->heading; columns++)
        write_cell(page, columns,
                   shows_amount(page, &page->analysis->selection) &&
                           strcmp(columns->heading, "Samples") == 0
                       ? "Amount"
                       : columns->heading);
    fprintf(page->out, "%s\n", names);
}

static void write_set(const Page *page, const Values *values, Amount whole, bool lead_only)
{
    AUTO_BUFFER Buffer cells = {0};
    column_cells_add(page->analysis, values, column_cells_part(page), (Wholes){whole, page->wholes},
                     lead_only, &cells);
    fprintf(page->out, "%s ", buffer_text(&cells));
}

void columns_write(const Page *page, const ReportColumn *columns, const Values *values,
                   Amount whole)
{
    if (column_set_is(page->analysis)) {
        write_set(page, values, whole, false);
        return;
    }
    for (; columns->heading; columns++)
        write_cell(page, columns, number_text(page, columns, values, whole).text);
}

void columns_write_rest(const Page *page, const ReportColumn *columns, Part part, Amount rest,
                        Amount whole)
{
    Values values = {.total = rest, .self = rest};
    if (column_set_is(page->analysis)) {
        write_set(page, part == column_cells_part(page) ? &values : &(Values){0}, whole, true);
        return;
    }
    for (; columns->heading; columns++) {
        bool known = columns->part == part && !columns->column && columns->kind <= NUMBER_SAMPLES;
        write_cell(page, columns, known ? number_text(page, columns, &values, whole).text : "");
    }
}

void json_change(const Page *page, const char *key, Change change)
{
    Json *json = page->json;
    const Diff *diff = page->analysis->diff;
    json_open_object(json, key);
    json_amount(json, "old", &diff->old->selection, change.old, diff->old->selection.sum);
    json_amount(json, "new", &diff->new->selection, change.new, diff->new->selection.sum);
    json_real(json, "change", change.percent);
    json_real(json, "noise", change.noise);
    json_bool(json, "significant", change.significant);
    json_close_object(json);
}

void json_values(const Page *page, const char *key, const Values *values, Part part, Amount whole)
{
    if (values->yardstick)
        json_change(page, key, values_change(values, part));
    else
        json_amount(page->json, key, &page->analysis->selection, values_amount(values, 0, part),
                    whole);
    if (part == PART_TOTAL)
        column_cells_json(page->json, page->analysis, values, (Wholes){whole, page->wholes});
}
