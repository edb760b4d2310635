/* The few findings that matter, each with its evidence and advice. */
#include "base/memory.h"
#include "ui/actions/detail.h"
#include "ui/browser/cells.h"
#include "ui/browser/headline.h"
#include "ui/browser/subject.h"
#include "ui/widgets/document.h"

enum {
    TEXT_COLUMN = 9
};

typedef struct {
    List list;  /* its rows are findings */
    U32Vec end; /* for each from the top one on: the first row of the screen after it */
} SummaryView;

static const Diagnosis *chosen(Browser *browser, const SummaryView *view)
{
    const Summary *summary = headline_summary(browser);
    return vec_at(&summary->diagnoses, view->list.cursor);
}

static void enter(Browser *browser, void *state)
{
    SummaryView *view = state;
    if (!chosen(browser, view))
        view->list = (List){0};
}

/* Returns the number of rows that it needs, whether or not the canvas has them. */
static int draw_diagnosis(const Summary *summary, size_t at, bool selected, Canvas canvas)
{
    const Diagnosis *diagnosis = &summary->diagnoses.items[at];
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    document_text(&document, STYLE_FAINT, diagnosis->evidence);
    document_text(&document, STYLE_PLAIN, diagnosis->advice);
    document_wrap(&document, canvas.width - TEXT_COLUMN - 1, &rows);
    for (int y = 0; y < (int)rows.count && y + 1 < canvas.height; y++)
        passage_draw(&rows.items[y], pen_at(canvas, TEXT_COLUMN, y + 1));
    if (canvas.height) {
        AUTO_BUFFER Buffer line = {0};
        summary_describe(summary, diagnosis, false, &line);
        Pen pen = pen_at(canvas, 1, 0);
        pen_format(&pen, STYLE_HOT, "%5.1f%%  ", diagnosis->percent);
        pen_fitted(&pen, STYLE_TITLE, buffer_text(&line), pen_room(&pen) - 1, CUT_END);
        if (selected)
            list_draw_cursor(canvas, 0, TEXT_COLUMN, pen.x);
    }
    return (int)rows.count + 1;
}

/* Scrolls by whole findings, until all of the selected one is in view. */
static void fit(const Summary *summary, List *list, Canvas canvas)
{
    Canvas nowhere = canvas_part(canvas, 0, 0, canvas.width, 0);
    size_t first = list->cursor;
    int rows = draw_diagnosis(summary, first, false, nowhere);
    for (; first > list->top; first--) {
        rows += 1 + draw_diagnosis(summary, first - 1, false, nowhere);
        if (rows > canvas.height)
            break;
    }
    list->top = first;
    list->height = 1;
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    SummaryView *view = state;
    const Summary *summary = headline_summary(browser);
    view->end.count = 0;
    if (!summary->diagnoses.count) {
        draw_notice(canvas, summary_silence(summary));
        return;
    }
    Pen pen = pen_at(canvas_take_top(&canvas, canvas.height > 1), 1, 0);
    pen_format(&pen, STYLE_HEADING, " Share  Finding %zu of %zu", view->list.cursor + 1,
               summary->diagnoses.count);
    fit(summary, &view->list, canvas);
    uint32_t y = 1;
    for (size_t at = view->list.top; at < summary->diagnoses.count && canvas.height; at++) {
        int rows = 1 + draw_diagnosis(summary, at, at == view->list.cursor, canvas);
        canvas_take_top(&canvas, MIN(rows, canvas.height));
        vec_push(&view->end, y += (uint32_t)rows);
    }
}

static Subject subject_of(const Browser *browser, const Diagnosis *diagnosis)
{
    if (!diagnosis)
        return subject_of_label(browser->analysis, 0);
    Subject subject = subject_of_site(browser->analysis, &diagnosis->place);
    subject.address = diagnosis->address;
    return subject;
}

static Subject subject(Browser *browser, void *state)
{
    return subject_of(browser, chosen(browser, state));
}

/* A change of event frees the summary, hence the copy. */
static void show_evidence(Browser *browser, Diagnosis diagnosis)
{
    ViewId id = diagnosis.view ? browser_find_view(browser, diagnosis.view) : VIEW_COUNT;
    if (id == VIEW_COUNT) {
        detail_show_file(browser);
        return;
    }
    if (diagnosis.event) {
        AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
        free(shape.event);
        shape.event = string_copy(diagnosis.event);
        if (!browser_filter(browser, &shape))
            return;
    }
    browser->wanted_cost = diagnosis.cost;
    browser_visit(browser, id, subject_of(browser, &diagnosis));
}

static bool handle(Browser *browser, void *state, Request request)
{
    SummaryView *view = state;
    if (request != REQUEST_OPEN || !chosen(browser, view))
        return list_move(&view->list, headline_summary(browser)->diagnoses.count, request);
    show_evidence(browser, *chosen(browser, view));
    return true;
}

static bool click(Browser *browser, void *state, int x, int y)
{
    (void)browser, (void)x;
    SummaryView *view = state;
    for (size_t at = 0; y > 0 && at < view->end.count; at++)
        if ((uint32_t)y < view->end.items[at]) {
            bool again = view->list.cursor == view->list.top + at;
            view->list.cursor = view->list.top + at;
            return again;
        }
    return false;
}

static LabelId about(const void *state)
{
    (void)state;
    return 0;
}

static void release(void *state)
{
    vec_free(&((SummaryView *)state)->end);
}

const View summary_view = {
    .name = "summary",
    .title = "Summary",
    .state_size = sizeof(SummaryView),
    .hints = (const Hint[]){{REQUEST_OPEN, "evidence"},
                            {REQUEST_ANNOTATE, "source"},
                            {REQUEST_EDIT, "edit"},
                            {REQUEST_BACK, "back"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = subject,
    .release = release,
    .click = click,
    .about = about,
};
