/* Where loads were served, the data that they touched, and the cache lines that threads share. */
#include "analysis/memory/memory_sheet.h"
#include "ui/browser/cells.h"
#include "ui/browser/row_list.h"
#include "ui/browser/subject.h"
#include "ui/widgets/document.h"

typedef struct {
    MemorySheet sheet;
    List list;
} MemoryView;

static const SheetRow *chosen(const MemoryView *view)
{
    return vec_at(&view->sheet.rows, view->list.cursor);
}

static void enter(Browser *browser, void *state)
{
    MemoryView *view = state;
    const Analysis *analysis = analysis_lead(browser->analysis);
    uint64_t least = weight_at_percent(analysis->tree->nodes.items[0].total, browser->min_percent);
    SCOPED(memory_use_free) MemoryUse use = {0};
    browser_failed(browser, memory_use_collect(analysis, 0, least, &use));
    memory_sheet_free(&view->sheet);
    view->sheet = memory_sheet_new(&use);
    if (!chosen(view) || !view->list.cursor)
        view->list = (List){.cursor = 1};
    const Subject *wanted = &browser->subject;
    for (size_t at = 0; wanted->address && at < view->sheet.rows.count; at++) {
        if (view->sheet.rows.items[at].address == wanted->address &&
            !(chosen(view) && chosen(view)->address == wanted->address))
            view->list.cursor = at;
    }
}

static void draw_row(Browser *browser, const void *state, size_t at, Canvas canvas)
{
    const MemoryView *view = state;
    const SheetRow *row = &view->sheet.rows.items[at];
    Pen pen = pen_at(canvas, 1, 0);
    bool is_heading = row->kind == SHEET_HEADING, has_numbers = row->kind != SHEET_REMARK;
    NumberText share = amount_text(browser, row->cell.amount, browser->analysis->selection.sum);
    NumberText latency = memory_latency_text(row->cell);
    Style style = is_heading ? STYLE_HEADING : has_numbers ? STYLE_PLAIN : STYLE_FAINT;
    pen_format(&pen, style, "%7s ", is_heading ? "Share" : has_numbers ? share.text : "");
    if (view->sheet.has_latency)
        pen_format(&pen, style, "%7s ", is_heading ? "Latency" : has_numbers ? latency.text : "");
    pen_text(&pen, style, row->kind >= SHEET_PART ? "   " : " ");
    int start = pen.x;
    pen_fitted(&pen, browser_matches(browser, row->text) ? STYLE_MATCH : style, row->text,
               pen_room(&pen) - 1, CUT_END);
    if (at == view->list.cursor)
        list_draw_cursor(canvas, 0, start, pen.x);
}

static void draw_text(Canvas canvas, Style style, const char *text)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    document_text(&document, style, text);
    document_wrap(&document, canvas.width - 2, &rows);
    for (int y = 0; y < MIN((int)rows.count, canvas.height); y++)
        passage_draw(&rows.items[y], pen_at(canvas, 1, y));
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    MemoryView *view = state;
    if (view->sheet.rows.count)
        row_list_draw(browser, state, canvas, draw_row);
    else
        draw_text(canvas, STYLE_PLAIN, view->sheet.caption);
}

static Subject subject(Browser *browser, void *state)
{
    SheetRow row = chosen(state) ? *chosen(state) : (SheetRow){0};
    Subject subject = subject_of_site(analysis_lead(browser->analysis), &row.place);
    subject.address = row.address;
    subject.values = (Values){.total = row.cell.amount};
    return subject;
}

static bool handle(Browser *browser, void *state, Request request)
{
    if (request != REQUEST_OPEN)
        return false;
    Subject selected = subject(browser, state);
    if (subject_frame(&selected))
        browser_visit(browser, VIEW_ANNOTATE, selected);
    else
        browser_say(browser, "Choose a row that names code");
    return true;
}

static bool matches(Browser *browser, const void *state, size_t at)
{
    const MemoryView *view = state;
    return browser_matches(browser, view->sheet.rows.items[at].text);
}

static RowList rows(void *state)
{
    MemoryView *view = state;
    return (RowList){&view->list, view->sheet.rows.count, 0};
}

static void describe(Browser *browser, void *state, Canvas canvas)
{
    const MemoryView *view = state;
    const SheetRow *row = chosen(view);
    if (!row)
        return;
    AUTO_BUFFER Buffer text = {0};
    if (row->kind == SHEET_ITEM || row->kind == SHEET_PART)
        buffer_format(
            &text, "%s samples: ",
            selection_samples_text(&browser->analysis->selection, row->cell.amount.samples).text);
    buffer_format(&text, "%s\n%s", row->text + strspn(row->text, " "), view->sheet.caption);
    draw_text(canvas, STYLE_FAINT, buffer_text(&text));
}

static bool has_content(const Browser *browser)
{
    return profile_has_memory_use(browser->profile);
}

static void release(void *state)
{
    memory_sheet_free(&((MemoryView *)state)->sheet);
}

const View memory_view = {
    .name = "memory",
    .title = "Memory",
    .state_size = sizeof(MemoryView),
    .hints =
        (const Hint[]){
            {REQUEST_OPEN, "source"}, {REQUEST_FOCUS, "focus"}, {REQUEST_SEARCH, "search"}, {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = subject,
    .has_content = has_content,
    .release = release,
    .rows = rows,
    .matches = matches,
    .seek = row_list_seek,
    .describe = describe,
};
