/* One function between its callers and its callees, with the heaviest of each next to it. */
#include "ui/browser/subject.h"
#include "ui/browser/table.h"

#include <string.h>

typedef struct {
    Table table;
    size_t centre; /* the function's own row */
} PageState;

static void enter(Browser *browser, void *state)
{
    PageState *view = state;
    FlatRows *rows = &view->table.rows;
    Subject held = table_held_row(&view->table, browser);
    List before = view->table.list;
    int side = COMPARE(before.cursor, view->centre);
    rows->count = 0;
    if (!subject_frame(&browser->subject))
        return;
    FunctionPage page = function_page(browser->analysis, browser->subject.label);
    for (size_t at = page.callers.count; at--;)
        vec_push(rows, page.callers.items[at]);
    view->centre = rows->count;
    vec_push(rows, page.function);
    VEC_EACH (callee, &page.callees)
        vec_push(rows, *callee);
    function_page_free(&page);
    view->table.list = (List){.cursor = view->centre};
    view->table.order = FLAT_SORT_NAME;
    for (size_t at = 0; held.analysis && at < rows->count; at++)
        if (rows->items[at].label == held.label && COMPARE(at, view->centre) == side)
            view->table.list = (List){at, before.top, before.height};
}

static void name_relation(const Browser *browser, const Table *table, size_t row, Pen *pen,
                          RowEnd *end, Buffer *text)
{
    (void)text;
    size_t centre = ((const PageState *)table)->centre;
    if (row == centre)
        return;
    pen_text(pen, STYLE_PLAIN, !row ? "┌ " : row + 1 < table->rows.count ? "├ " : "└ ");
    if (!browser->diff)
        pen_format(pen, STYLE_PLAIN, "%3.0f%% ",
                   amount_percent(table->rows.items[row].values.total,
                                  table->rows.items[centre].values.total));
    pen_text(pen, STYLE_FAINT, row < centre ? "called by " : "calls ");
    /* The calling line is the answer, so a long name gives way to it. */
    const Analysis *analysis = browser->analysis;
    size_t length = end->aside ? strlen(end->aside) : 0;
    if (row < centre && length && length + strlen("at ") < sizeof end->marks->text &&
        analysis->shape.library == LIBRARY_FOLD &&
        analysis->labels.items[browser->subject.label].origin != ORIGIN_MINE) {
        row_end_mark(end, STYLE_FAINT, "at %s", end->aside);
        end->aside = NULL;
    }
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    PageState *view = state;
    if (!view->table.rows.count) {
        draw_notice(canvas, "This function has no samples under the present filters.");
        return;
    }
    bool of_function = browser->numbers != NUMBERS_OF_ALL;
    view->table.wholes = of_function ? &view->table.rows.items[view->centre].values : NULL;
    table_draw(&view->table, browser, canvas, "callers above, callees below, over all call sites",
               of_function ? view->table.rows.items[view->centre].values.total
                           : browser->analysis->selection.sum,
               name_relation);
}

static bool handle(Browser *browser, void *state, Request request)
{
    PageState *view = state;
    if (request != REQUEST_OPEN && request != REQUEST_MARK && request != REQUEST_VIEW_CALLERS)
        return table_handle(&view->table, request);
    Subject selected = table_subject(browser, state);
    if (request == REQUEST_VIEW_CALLERS)
        browser_visit(browser, VIEW_CALLERS, selected);
    else if (view->table.list.cursor != view->centre && subject_frame(&selected))
        browser_visit(browser, VIEW_PAGE, selected);
    return true;
}

const View page_view = {
    .name = "function",
    .title = "Function",
    .state_size = sizeof(PageState),
    .has_columns = true,
    .hints = (const Hint[]){{REQUEST_OPEN, "follow"},
                            {REQUEST_BACK, "back"},
                            {REQUEST_VIEW_CALLERS, "callers' callers"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = table_subject,
    .release = table_release,
    .rows = table_rows,
};
