#include "output/report/column_cells.h"

#include "analysis/columns/heading.h"
#include "analysis/columns/ratio.h"

enum {
    NUMBER_WIDTH = 6,
    HEADING_WIDTH = 8,
};

Part column_cells_part(const Page *page)
{
    const ReportRequest *request = page->request;
    if (request->is_sorted && request->order <= FLAT_SORT_TOTAL)
        return request->order == FLAT_SORT_SELF ? PART_SELF : PART_TOTAL;
    return page_compared(page);
}

static Amount whole_of(const Analysis *analysis, size_t column, Wholes wholes)
{
    return !column         ? wholes.lead
           : wholes.others ? values_amount(wholes.others, column, PART_TOTAL)
                           : analysis_selection(analysis, column)->sum;
}

static void add_cell(Buffer *out, const char *text, size_t width)
{
    buffer_format(out, "%*s%s ", (int)(width - MIN(width, text_width(text))), "", text);
}

void column_cells_head(const Analysis *analysis, Buffer *out)
{
    for (size_t at = 0; at < analysis->columns.count; at++)
        add_cell(out, heading_of_column(analysis, column_set_at(analysis, at), HEADING_WIDTH).text,
                 HEADING_WIDTH);
    Ratios ratios = ratios_find(analysis);
    for (size_t at = 0; at < ratios.count; at++)
        add_cell(out, ratios.items[at].kind->heading, NUMBER_WIDTH);
}

void column_cells_add(const Analysis *analysis, const Values *values, Part part, Wholes wholes,
                      bool lead_only, Buffer *out)
{
    for (size_t at = 0; at < analysis->columns.count; at++) {
        size_t column = column_set_at(analysis, at);
        Amount amount = values_amount(values, column, part);
        bool is_empty = !amount.samples || (lead_only && column);
        const Selection *selection = analysis_selection(analysis, column);
        NumberText text = selection->unit
                              ? selection_weight_text(selection, amount.weight)
                              : percent_text(amount, whole_of(analysis, column, wholes));
        add_cell(out, is_empty ? "" : text.text, HEADING_WIDTH);
    }
    Ratios ratios = ratios_find(analysis);
    for (size_t at = 0; at < ratios.count; at++)
        add_cell(out, ratio_text(analysis, ratios.items[at], values, part).text, NUMBER_WIDTH);
}

void column_cells_describe(const Analysis *analysis, Part part, Buffer *out)
{
    if (!column_set_is(analysis))
        return;
    bool has_units = false;
    VEC_EACH (column, &analysis->columns)
        has_units |= column->source->selection.unit != NULL;
    buffer_format(out, "columns, each with its %s share%s, sorted by %s:\n",
                  part == PART_SELF ? "self" : "total", has_units ? " or amount" : "",
                  analysis->columns.items->name);
    for (size_t at = 0; at < analysis->columns.count; at++) {
        size_t column = column_set_at(analysis, at);
        add_cell(out, heading_of_column(analysis, column, HEADING_WIDTH).text, HEADING_WIDTH + 2);
        buffer_add_char(out, ' ');
        describe_selection(analysis->columns.items[column].source, out);
        buffer_add_char(out, '\n');
    }
    Ratios ratios = ratios_find(analysis);
    for (size_t at = 0; at < ratios.count; at++) {
        add_cell(out, ratios.items[at].kind->heading, HEADING_WIDTH + 2);
        buffer_format(out, " %s; empty below %d samples of either\n",
                      ratios.items[at].kind->meaning, RATIO_LEAST_SAMPLES);
    }
}

static void json_ratios(Json *json, const Analysis *analysis, const Values *values)
{
    static const Part parts[] = {PART_SELF, PART_TOTAL};
    Ratios ratios = ratios_find(analysis);
    json_open_object(json, "ratios");
    for (size_t at = 0; at < ratios.count; at++) {
        json_open_object(json, ratios.items[at].kind->key);
        for (const Part *part = parts; part < parts + COUNT_OF(parts); part++) {
            const char *key = *part == PART_SELF ? "self" : "total";
            double value;
            if (ratio_measure(analysis, ratios.items[at], values, *part, &value))
                json_real(json, key, value);
            else
                json_string(json, key, NULL);
        }
        json_close_object(json);
    }
    json_close_object(json);
}

void column_cells_json(Json *json, const Analysis *analysis, const Values *values, Wholes wholes)
{
    if (!column_set_is(analysis))
        return;
    json_open_object(json, "columns");
    for (size_t at = 0; at < analysis->columns.count; at++) {
        size_t column = column_set_at(analysis, at);
        const Selection *selection = analysis_selection(analysis, column);
        Amount whole = whole_of(analysis, column, wholes);
        json_open_object(json, analysis->columns.items[column].name);
        json_amount(json, "self", selection, values_amount(values, column, PART_SELF), whole);
        json_amount(json, "total", selection, values_amount(values, column, PART_TOTAL), whole);
        json_close_object(json);
    }
    json_close_object(json);
    json_ratios(json, analysis, values);
}

void column_cells_json_heading(Json *json, const Analysis *analysis)
{
    if (!column_set_is(analysis))
        return;
    json_string(json, "sorted_by", analysis->columns.items->name);
    json_open_object(json, "columns");
    for (size_t at = 0; at < analysis->columns.count; at++) {
        const ValueColumn *column = &analysis->columns.items[column_set_at(analysis, at)];
        json_open_object(json, column->name);
        json_selection(json, column->source);
        json_close_object(json);
    }
    json_close_object(json);
}
