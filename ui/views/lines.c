/* A function's time by source line; without a function, that of the whole profile. */
#include "base/memory.h"
#include "ui/browser/subject.h"
#include "ui/browser/table.h"

static LabelId shown_label(const Browser *browser)
{
    return subject_frame(&browser->subject) ? browser->subject.label : 0;
}

static void enter(Browser *browser, void *state)
{
    Table *table = state;
    Subject held = table_held_row(table, browser);
    size_t top = table->list.top;
    flat_lines(browser->analysis, shown_label(browser), &table->rows);
    table_sort(table, held.analysis          ? table->order
                      : shown_label(browser) ? FLAT_SORT_TOTAL
                                             : FLAT_SORT_SELF);
    for (size_t at = 0; held.analysis && at < table->rows.count; at++) {
        const FlatRow *row = &table->rows.items[at];
        if (row->label == held.label && row->file == held.file && row->line == held.line) {
            table->list.top = top;
            list_jump(&table->list, at);
        }
    }
}

static void name_line(const Browser *browser, const Table *table, size_t at, Pen *pen, RowEnd *end,
                      Buffer *text)
{
    (void)pen;
    const FlatRow *row = &table->rows.items[at];
    if (row->file)
        place_text(browser->analysis->profile, 0, (NodePlace){row->file, row->line}, text);
    end->aside = shown_label(browser) ? NULL : row->name;
    end->name = row->file ? buffer_text(text) : "[no line information]";
    end->style = STYLE_PLAIN;
    end->mark_count = 0;
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    const Label *label = subject_frame(&browser->subject);
    AUTO_FREE char *caption = string_format("lines of %s", label ? label->name : "all functions");
    table_draw(state, browser, canvas, caption, browser->analysis->selection.sum, name_line);
}

static bool handle(Browser *browser, void *state, Request request)
{
    Table *table = state;
    Subject selected = table_subject(browser, state);
    if (request == REQUEST_SORT)
        table_sort(table, table->order == FLAT_SORT_TOTAL  ? FLAT_SORT_SELF
                          : table->order == FLAT_SORT_SELF ? FLAT_SORT_LINE
                                                           : FLAT_SORT_TOTAL);
    else if (request == REQUEST_OPEN && subject_frame(&selected) &&
             browser_view(browser, VIEW_ANNOTATE))
        browser_visit(browser, VIEW_ANNOTATE, selected);
    else
        return table_handle(table, request);
    return true;
}

const View lines_view = {
    .name = "lines",
    .title = "Lines",
    .state_size = sizeof(Table),
    .has_columns = true,
    .hints = (const Hint[]){{REQUEST_OPEN, "source"},
                            {REQUEST_EDIT, "edit"},
                            {REQUEST_SORT, "order"},
                            {REQUEST_BACK, "back"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = table_subject,
    .release = table_release,
    .rows = table_rows,
};
