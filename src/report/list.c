/* The views that are lists of functions, modules, files or lines. */
#include "report/page.h"

typedef struct {
    const char *key;     /* in JSON */
    const char *heading; /* of the column of names */
    bool of_lines;
    uint64_t least; /* total */
} ListStyle;

static void json_row(const Page *page, const char *key, const FlatRow *row)
{
    Json *json = page->json;
    json_open_object(json, key);
    if (row->label)
        json_label(json, page->analysis, row->label);
    else
        json_string(json, "name", row->name);
    json_place(json, page->analysis->profile, row->module, row->file, row->line);
    json_amount(json, "self", &page->analysis->selection, row->self, page->whole);
    json_amount(json, "total", &page->analysis->selection, row->total, page->whole);
    json_bool(json, "inlined", row->marks & MARK_INLINED);
    json_bool(json, "inferred", row->marks & MARK_INFERRED);
    json_close_object(json);
}

static void write_row(const Page *page, const FlatRow *row, bool of_lines)
{
    const Profile *profile = page->analysis->profile;
    const Selection *selection = &page->analysis->selection;
    fprintf(page->out, "%6s %6s %9s %9s  %s", percent_text(row->self, page->whole).text,
            percent_text(row->total, page->whole).text,
            selection_samples_text(selection, row->self.samples).text,
            selection_samples_text(selection, row->total.samples).text, row->name);
    if (*marks_text(row->marks))
        fprintf(page->out, " %s", marks_text(row->marks));
    if (page->analysis->labels.items[row->label].kind == LABEL_FUNCTION) {
        write_place(page->out, profile, 0, row->file, row->line);
        if (!of_lines || !row->file)
            write_place(page->out, profile, row->module, 0, 0);
    }
    fputc('\n', page->out);
}

static void write_heading(const Page *page, const char *heading)
{
    fprintf(page->out, "  Self  Total    Self #   Total #  %s\n", heading);
}

static void write_list(const Page *page, FlatRows *rows, ListStyle style)
{
    if (page->request->is_sorted)
        flat_sort(rows, page->request->order);
    if (page->json)
        json_open_array(page->json, style.key);
    else
        write_heading(page, style.heading);
    Cut cut = {0};
    VEC_EACH (row, rows) {
        if (row->total.weight < style.least) {
            cut.rest_count++;
            amount_add(&cut.rest, row->self);
        } else if (page->json) {
            json_row(page, NULL, row);
        } else {
            write_row(page, row, style.of_lines);
        }
    }
    const Selection *selection = &page->analysis->selection;
    if (page->json) {
        json_close_array(page->json);
    } else if (cut.rest_count) {
        fprintf(page->out, "%6s %6s %9s %9s  ", percent_text(cut.rest, page->whole).text, "",
                selection_samples_text(selection, cut.rest.samples).text, "");
        write_remainder(page, cut.rest_count, style.least);
    }
    if (page->json && page->request->view != REPORT_FUNCTION) {
        json_unsigned(page->json, "omitted_rows", cut.rest_count);
        json_amount(page->json, "omitted", selection, cut.rest, page->whole);
    }
}

Error *write_flat_view(const Page *page)
{
    static const char *const headings[] = {"Function", "Module", "Source file"};
    AUTO_VEC FlatRows rows = {0};
    flat_list(page->analysis, page->request->by, &rows);
    write_list(page, &rows, (ListStyle){"rows", headings[page->request->by], false, page->least});
    return NULL;
}

Error *write_lines_view(const Page *page)
{
    LabelId function = page->request->function;
    AUTO_VEC FlatRows rows = {0};
    flat_lines(page->analysis, function, &rows);
    if (function)
        flat_sort(&rows, FLAT_SORT_LINE);
    write_list(page, &rows,
               (ListStyle){"rows", "Function and line", true, function ? 0 : page->least});
    return NULL;
}

Error *write_function_view(const Page *page)
{
    SCOPED(function_page_free)
    FunctionPage lists = function_page(page->analysis, page->request->function);
    uint64_t least = weight_at_percent(lists.function.total, page->request->min_percent);
    write_list(page, &lists.callers, (ListStyle){"callers", "Called by", false, least});
    if (page->json) {
        json_row(page, "function", &lists.function);
    } else {
        fputc('\n', page->out);
        write_heading(page, "Function");
        write_row(page, &lists.function, false);
        fputc('\n', page->out);
    }
    write_list(page, &lists.callees, (ListStyle){"callees", "Calls", false, least});
    return NULL;
}
