/* The views that are lists of functions, modules, files, packages or lines. */
#include "output/report/columns.h"

typedef struct {
    const char *key;     /* in JSON */
    const char *heading; /* of the column of names */
    bool of_lines, shows_all;
    uint64_t least; /* total */
} ListStyle;

static const ReportColumn *columns_of(const Page *page)
{
    static const ReportColumn columns[] = {{"Self", 6, NUMBER_PERCENT, PART_SELF, 0},
                                           {"Total", 6, NUMBER_PERCENT, PART_TOTAL, 0},
                                           {"Self #", 9, NUMBER_SAMPLES, PART_SELF, 0},
                                           {"Total #", 9, NUMBER_SAMPLES, PART_TOTAL, 0},
                                           {0}};
    return columns_choose(page, columns, page_compared(page));
}

/* A diff's row is two functions, so it has a place only where that tells rows apart. */
static bool shows_place(const Page *page)
{
    return !page->analysis->diff || page->request->view == REPORT_LINES;
}

static void json_row(const Page *page, const char *key, const FlatRow *row)
{
    Json *json = page->json;
    json_open_object(json, key);
    if (row->label && !page->analysis->diff)
        json_label(json, page->analysis, row->label);
    else
        json_string(json, "name", row->name);
    if (shows_place(page))
        json_place(json, page->analysis->profile, row->module, row->file, row->line);
    json_values(page, "self", &row->values, PART_SELF, page->whole);
    json_values(page, "total", &row->values, PART_TOTAL, page->whole);
    if (!page->analysis->diff) {
        json_bool(json, "inlined", row->marks & MARK_INLINED);
        json_bool(json, "inferred", row->marks & MARK_INFERRED);
    }
    json_close_object(json);
}

static void write_row(const Page *page, const FlatRow *row, bool of_lines)
{
    const Profile *profile = page->analysis->profile;
    columns_write(page, columns_of(page), &row->values, page->whole);
    fputs(row->name, page->out);
    if (*marks_text(row->marks) && !page->analysis->diff)
        fprintf(page->out, " %s", marks_text(row->marks));
    if (page->analysis->labels.items[row->label].kind == LABEL_FUNCTION && shows_place(page)) {
        write_place(page->out, profile, 0, row->file, row->line);
        if (!of_lines || !row->file)
            write_place(page->out, profile, row->module, 0, 0);
    }
    fputc('\n', page->out);
}

static void write_list(const Page *page, FlatRows *rows, ListStyle style)
{
    if (page->request->is_sorted)
        flat_sort(rows, page->request->order);
    if (page->json)
        json_open_array(page->json, style.key);
    else
        columns_write_heading(page, columns_of(page), style.heading);
    Cut cut = {0};
    VEC_EACH (row, rows) {
        if (!style.shows_all && !page_shows(page, &row->values, style.least)) {
            cut.rest_count++;
            amount_add(&cut.rest, row->values.self);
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
        columns_write_rest(page, columns_of(page), PART_SELF, cut.rest, page->whole);
        write_remainder(page, cut.rest_count, style.least);
    }
    if (page->json && page->request->view != REPORT_FUNCTION && !page->analysis->diff) {
        json_unsigned(page->json, "omitted_rows", cut.rest_count);
        json_amount(page->json, "omitted", selection, cut.rest, page->whole);
    }
}

Error *write_flat_view(const Page *page)
{
    static const char *const headings[] = {"Function", "Module", "Source file", "Package"};
    AUTO_VEC FlatRows rows = {0};
    flat_list(page->analysis, page->request->by, &rows);
    write_list(page, &rows,
               (ListStyle){"rows", headings[page->request->by], false, false, page->least});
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
               (ListStyle){"rows", "Function and line", true, function != 0, page->least});
    return NULL;
}

Error *write_function_view(const Page *page)
{
    SCOPED(function_page_free)
    FunctionPage lists = function_page(page->analysis, page->request->function);
    uint64_t least = weight_at_percent(lists.function.values.total, page->request->min_percent);
    write_list(page, &lists.callers, (ListStyle){"callers", "Called by", false, false, least});
    bool adds_sites = lists.sites.count && page->analysis->shape.library != LIBRARY_FOLD;
    if (!page->analysis->diff && (page->json || adds_sites)) {
        fputs(page->json ? "" : "\n", page->out);
        write_list(page, &lists.sites,
                   (ListStyle){"sites", "Reached from your line", true, false, least});
    }
    if (page->json) {
        json_row(page, "function", &lists.function);
    } else {
        fputc('\n', page->out);
        columns_write_heading(page, columns_of(page), "Function");
        write_row(page, &lists.function, false);
        fputc('\n', page->out);
    }
    write_list(page, &lists.callees, (ListStyle){"callees", "Calls", false, false, least});
    return NULL;
}
