#include "ui/browser/row_list.h"

#include "ui/browser/browser.h"

static RowList rows_of(const Browser *browser, void *state)
{
    return browser_view(browser, browser->view)->rows(state);
}

void row_list_draw(Browser *browser, void *state, Canvas canvas, RowDrawer *draw_row)
{
    RowList rows = rows_of(browser, state);
    list_fit(rows.list, rows.count, canvas.height);
    for (int y = 0; y < canvas.height && rows.list->top + y < rows.count; y++)
        draw_row(browser, state, rows.list->top + y, canvas_part(canvas, 0, y, canvas.width, 1));
}

void row_list_draw_headings(Canvas *canvas, const char *headings, const char *caption)
{
    Pen pen = pen_at(canvas_take_top(canvas, canvas->height > 1), 1, 0);
    pen_text(&pen, STYLE_HEADING, headings);
    pen_fitted(&pen, STYLE_FAINT, caption, pen_room(&pen), CUT_END);
}

bool row_list_move(Browser *browser, Request request)
{
    if (!browser_view(browser, browser->view)->rows)
        return false;
    RowList rows = rows_of(browser, browser->states[browser->view]);
    return list_move(rows.list, rows.count, request);
}

bool row_list_click(Browser *browser, void *state, int x, int y)
{
    (void)x;
    RowList rows = rows_of(browser, state);
    return list_click(rows.list, rows.count, y - rows.first_y);
}

static bool matches(const void *context, size_t at)
{
    Browser *browser = *(Browser *const *)context;
    return browser_view(browser, browser->view)
        ->matches(browser, browser->states[browser->view], at);
}

bool row_list_seek(Browser *browser, void *state, Seek seek)
{
    RowList rows = rows_of(browser, state);
    return list_seek(rows.list, &browser->before_search, rows.count, seek, matches, &browser);
}
