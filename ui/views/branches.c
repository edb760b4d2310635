/* The branches, ranked by mispredictions. */
#include "analysis/listing/branch_ranking.h"
#include "ui/browser/cells.h"
#include "ui/browser/row_list.h"
#include "ui/browser/subject.h"

typedef struct {
    BranchRanking ranking;
    List list;
} BranchesView;

static const RankedBranch *chosen(const BranchesView *view)
{
    return vec_at(&view->ranking.rows, view->list.cursor);
}

static bool has_content(const Browser *browser)
{
    return profile_has_branches(browser->profile);
}

static void enter(Browser *browser, void *state)
{
    BranchesView *view = state;
    RankedBranch held = chosen(view) ? *chosen(view) : (RankedBranch){0};
    branch_ranking_free(&view->ranking);
    browser_failed(browser, branch_ranking_build(analysis_lead(browser->analysis), &view->ranking));
    view->list.cursor = 0;
    VEC_EACH (row, &view->ranking.rows)
        if (row->source == held.source && row->target == held.target)
            view->list.cursor = (size_t)(row - view->ranking.rows.items);
}

static void draw_row(Browser *browser, const void *state, size_t at, Canvas canvas)
{
    const BranchesView *view = state;
    const Analysis *analysis = browser->analysis;
    const RankedBranch *row = &view->ranking.rows.items[at];
    BranchEnd source = branch_end(analysis, row->source),
              target = branch_end(analysis, row->target);
    AUTO_BUFFER Buffer from = {0}, to = {0};
    branch_end_describe_place(analysis->profile, &source, &from);
    buffer_add(&to, "→ ");
    branch_end_describe(analysis->profile, &target, &source, &to);
    RowEnd end = {.name = source.label ? source.name : buffer_text(&from),
                  .style = source.label ? label_style(browser, source.label) : STYLE_LIBRARY,
                  .aside = buffer_text(&to),
                  .aside_style = STYLE_FAINT,
                  .selected = at == view->list.cursor};
    if (source.label)
        row_end_mark(&end, STYLE_FAINT, "%s", buffer_text(&from));
    Pen pen = pen_at(canvas, 1, 0);
    if (view->ranking.has_predictions)
        pen_format(&pen, STYLE_PLAIN, "%9s %5.1f%% ", text_count(row->counts.mispredicted).text,
                   branch_counts_percent(row->counts));
    pen_format(&pen, STYLE_PLAIN, "%10s  ", text_count(row->counts.taken).text);
    row_end_draw(&end, canvas, pen);
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    BranchesView *view = state;
    const BranchRanking *ranking = &view->ranking;
    AUTO_BUFFER Buffer caveat = {0};
    branch_ranking_caveat(analysis_lead(browser->analysis), ranking, &caveat);
    if (!ranking->rows.count) {
        draw_notice(canvas, buffer_text(&caveat));
        return;
    }
    row_list_draw_headings(
        &canvas, ranking->has_predictions ? " Mispred.   Rate      Taken  " : "     Taken  ",
        caveat.length ? caveat.data : "each branch, and where it went");
    row_list_draw(browser, state, canvas, draw_row);
}

static Subject subject(Browser *browser, void *state)
{
    const RankedBranch *row = chosen(state);
    BranchEnd end = row ? branch_end(browser->analysis, row->source) : (BranchEnd){0};
    Subject subject = subject_of_label(browser->analysis, end.label);
    subject.module = end.module;
    subject.file = end.file;
    subject.line = end.line;
    subject.address = end.address;
    return subject;
}

static bool handle(Browser *browser, void *state, Request request)
{
    if (request != REQUEST_OPEN)
        return false;
    Subject selected = subject(browser, state);
    if (selected.label)
        browser_visit(browser, VIEW_ANNOTATE, selected);
    else
        browser_say(browser, "This branch is in no named function");
    return true;
}

static bool matches(Browser *browser, const void *state, size_t at)
{
    const BranchesView *view = state;
    LabelId label = branch_end(browser->analysis, view->ranking.rows.items[at].source).label;
    return label && label_matches(browser, label);
}

static RowList rows(void *state)
{
    BranchesView *view = state;
    return (RowList){&view->list, view->ranking.rows.count, 1};
}

static void describe_end(const Browser *browser, const char *word, Id location, Pen pen)
{
    BranchEnd end = branch_end(browser->analysis, location);
    AUTO_BUFFER Buffer text = {0};
    branch_end_describe(browser->analysis->profile, &end, NULL, &text);
    pen_text(&pen, STYLE_FAINT, word);
    pen_fitted(&pen, STYLE_PLAIN, buffer_text(&text), pen_room(&pen) - 1, CUT_MIDDLE);
}

static void describe(Browser *browser, void *state, Canvas canvas)
{
    const BranchesView *view = state;
    const RankedBranch *row = chosen(view);
    if (!row || canvas.height < 3)
        return;
    describe_end(browser, "from ", row->source, pen_at(canvas, 1, 0));
    describe_end(browser, "  to ", row->target, pen_at(canvas, 1, 1));
    BranchCounts sum = view->ranking.sum;
    Pen pen = pen_at(canvas, 1, 2);
    pen_format(&pen, STYLE_FAINT, "%s of %s taken branches", text_count(row->counts.taken).text,
               text_count(sum.taken).text);
    if (view->ranking.has_predictions)
        pen_format(&pen, STYLE_FAINT, ", %s of %s mispredictions",
                   text_count(row->counts.mispredicted).text, text_count(sum.mispredicted).text);
}

static void release(void *state)
{
    branch_ranking_free(&((BranchesView *)state)->ranking);
}

const View branches_view = {
    .name = "branches",
    .title = "Branches",
    .state_size = sizeof(BranchesView),
    .hints = (const Hint[]){{REQUEST_OPEN, "source"}, {REQUEST_EDIT, "edit"}, {0}},
    .has_content = has_content,
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = subject,
    .release = release,
    .rows = rows,
    .matches = matches,
    .seek = row_list_seek,
    .describe = describe,
};
