/* The functions of a diff, by their change in self time. */
#include "ui/cells.h"
#include "ui/subject.h"

typedef struct {
    List list, before_search;
    int scroll;
} ChangesState;

static Subject subject_at(const Browser *browser, size_t row)
{
    const DiffRows *rows = &browser->diff->functions;
    return row < rows->count ? subject_of_change(browser->diff, &rows->items[row])
                             : subject_of_label(browser->analysis, 0);
}

static void enter(Browser *browser, void *state)
{
    List *list = &((ChangesState *)state)->list;
    for (size_t row = 0; browser->subject.label && row < browser->diff->functions.count; row++) {
        Subject candidate = subject_at(browser, row);
        if (subject_is_same_function(&candidate, &browser->subject)) {
            list_jump(list, row);
            return;
        }
    }
    list_jump(list, 0);
}

static void draw_row(const Browser *browser, const ChangesState *changes, Canvas canvas, size_t row)
{
    const DiffRow *change = &browser->diff->functions.items[row];
    Subject subject = subject_at(browser, row);
    AUTO_BUFFER Buffer place = {0};
    place_text(subject.analysis->profile, subject_module(&subject), subject_place(&subject),
               &place);
    RowEnd end = {.name = change->name,
                  .style = label_style(browser, subject.analysis, subject.label),
                  .aside = buffer_text(&place),
                  .aside_style = STYLE_FAINT,
                  .selected = row == changes->list.cursor,
                  .uncut = changes->scroll > 0};
    if (!change->total.old.samples || !change->total.new.samples)
        row_end_mark(&end, STYLE_FAINT, change->total.new.samples ? "(new)" : "(gone)");
    Pen pen = pen_at(canvas, 1, 0);
    pen_change(&pen, browser->diff, &change->self);
    row_end_draw(&end, canvas,
                 pen_at(canvas_part(canvas, pen.x, 0, canvas.width, 1), -changes->scroll, 0));
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    ChangesState *changes = state;
    size_t count = browser->diff->functions.count;
    Pen pen = pen_at(canvas_take_top(&canvas, canvas.height > 1), 1, 0);
    pen_change_headings(&pen, "▼Self");
    pen_text(&pen, STYLE_FAINT, "what got slower is first; ≈ is within noise");
    list_fit(&changes->list, count, canvas.height);
    for (int y = 0; y < canvas.height && changes->list.top + y < count; y++)
        draw_row(browser, changes, canvas_part(canvas, 0, y, canvas.width, 1),
                 changes->list.top + y);
}

static Subject subject(Browser *browser, void *state)
{
    return subject_at(browser, ((ChangesState *)state)->list.cursor);
}

static bool handle(Browser *browser, void *state, Request request)
{
    ChangesState *changes = state;
    if (request == REQUEST_OPEN) {
        browser_visit(browser, VIEW_TREE, subject(browser, state));
        return true;
    }
    return list_move(&changes->list, browser->diff->functions.count, request) ||
           scroll_sideways(&changes->scroll, request);
}

static bool click(Browser *browser, void *state, int x, int y)
{
    (void)x;
    return list_click(&((ChangesState *)state)->list, browser->diff->functions.count, y - 1);
}

static bool row_matches(const void *browser, size_t row)
{
    Subject candidate = subject_at(browser, row);
    return label_matches(browser, candidate.analysis, candidate.label);
}

static bool seek(Browser *browser, void *state, Seek how)
{
    ChangesState *changes = state;
    return list_seek(&changes->list, &changes->before_search, browser->diff->functions.count, how,
                     row_matches, browser);
}

const View changes_view = {
    .name = "flat",
    .title = "Functions",
    .state_size = sizeof(ChangesState),
    .hints =
        (const Hint[]){{REQUEST_OPEN, "in the tree"}, {REQUEST_WEIGHT, "by weight or share"}, {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = subject,
    .click = click,
    .seek = seek,
};
