/* What was waited for, each above the lines that waited and those that woke them. */
#include "analysis/waits/meanwhile.h"
#include "ui/browser/cells.h"
#include "ui/browser/headline.h"
#include "ui/browser/row_list.h"
#include "ui/browser/subject.h"

#include <string.h>

enum {
    LINES_AT_FIRST = 3,
    LEAST_PERCENT = 2, /* of what a line waited for */
    NAME_COLUMN = 17
};

typedef enum {
    ROW_OBJECT,
    ROW_WAITER,
    ROW_WAKER,
    ROW_DEED, /* of a waker, meanwhile */
    ROW_REST,
} RowType;

typedef struct {
    RowType type;
    uint32_t row, party; /* in the ranking; the rest's party is the first that it stands for */
    uint32_t depth;
    Amount amount;
    size_t count; /* of the lines that the rest stands for */
} Row;

typedef struct {
    VEC(Row) rows;
    List list;
    Map shows_all; /* by the party at which a list would be cut */
} WaitsView;

static WaitRanking *ranking_of(Browser *browser)
{
    return headline_summary(browser)->waits;
}

static const Row *chosen(const WaitsView *view)
{
    return vec_at(&view->rows, view->list.cursor);
}

static void add_parties(WaitsView *view, Browser *browser, const Parties *parties, RowType type)
{
    const WaitRanking *ranking = ranking_of(browser);
    Row rest = {.type = ROW_REST, .depth = type == ROW_DEED ? 2 : 1};
    bool shows_all = false;
    for (size_t at = 0; at < parties->count; at++) {
        uint32_t index = parties->items[at];
        const Party *party = &ranking->parties.items[index];
        bool is_light = amount_percent(party->site.amount, ranking->rows.items[party->row].amount) <
                        LEAST_PERCENT;
        shows_all |= map_get(&view->shows_all, index) != 0;
        if (at && !shows_all && (at >= LINES_AT_FIRST || is_light)) {
            rest.party = rest.count++ ? rest.party : index;
            rest.row = party->row;
            amount_add(&rest.amount, party->site.amount);
            continue;
        }
        vec_push(&view->rows, (Row){type, party->row, index, rest.depth, party->site.amount, 0});
        if (party->is_asked)
            add_parties(view, browser, &party->meanwhile, ROW_DEED);
    }
    if (rest.count)
        vec_push(&view->rows, rest);
}

static void list_rows(WaitsView *view, Browser *browser)
{
    const WaitRanking *ranking = ranking_of(browser);
    view->rows.count = 0;
    for (size_t at = 0; ranking && at < ranking->order.count; at++) {
        uint32_t index = ranking->order.items[at];
        const WaitRow *row = &ranking->rows.items[index];
        vec_push(&view->rows, (Row){.type = ROW_OBJECT, .row = index, .amount = row->amount});
        add_parties(view, browser, &row->waiters, ROW_WAITER);
        add_parties(view, browser, &row->wakers, ROW_WAKER);
    }
    view->list.cursor = MIN(view->list.cursor, view->rows.count - !!view->rows.count);
}

static const CostSite *site_of(Browser *browser, const Row *row)
{
    static const CostSite nowhere = {0};
    return row && row->type != ROW_REST && row->party
               ? &ranking_of(browser)->parties.items[row->party].site
               : &nowhere;
}

static bool is_subject(Browser *browser, const Row *row)
{
    const CostSite *site = site_of(browser, row);
    const Subject *wanted = &browser->subject;
    return site->label && site->label == wanted->label && site->file == wanted->file &&
           site->line == wanted->line;
}

/* A finding's line may be in several rows; the heaviest is the one that it is about. */
static void enter(Browser *browser, void *state)
{
    WaitsView *view = state;
    list_rows(view, browser);
    bool is_found = is_subject(browser, chosen(view));
    bool is_evidence = browser->visits.count && vec_last(&browser->visits).view == VIEW_SUMMARY;
    for (size_t at = 0; at < view->rows.count && is_evidence; at++) {
        const Row *row = &view->rows.items[at];
        if (is_subject(browser, row) &&
            (!is_found || row->amount.weight > chosen(view)->amount.weight)) {
            view->list.cursor = at;
            is_found = true;
        }
    }
}

static void reshape(Browser *browser, void *state)
{
    (void)browser;
    WaitsView *view = state;
    view->rows.count = 0;
    map_free(&view->shows_all);
}

static void draw_party(Browser *browser, const Row *row, Pen *pen, RowEnd *end, Buffer *text)
{
    const WaitRanking *ranking = ranking_of(browser);
    const Profile *profile = ranking->analysis->profile;
    const Party *party = &ranking->parties.items[row->party];
    const CostSite *site = &party->site;
    if (row->type == ROW_DEED)
        pen_format(pen, STYLE_WARNING, "%s in ", meanwhile_words(party->cause));
    else if (party->ending != ENDED_NEVER)
        pen_format(pen, STYLE_FAINT, "%s ",
                   row->type == ROW_WAITER ? "waits in"
                                           : wait_row_verb(&ranking->rows.items[row->row]));
    end->name = party_name(ranking, party);
    end->style = site->label ? label_style(browser, site->label) : STYLE_LIBRARY;
    if (site->label)
        place_text(profile, site->module, (NodePlace){site->file, site->line}, text);
    else if (party->thread)
        buffer_format(text, "thread %s", profile->threads.items[party->thread].name);
    row_end_mark(end, STYLE_FAINT, "%s", buffer_text(text));
}

static void draw_row(Browser *browser, const void *state, size_t at, Canvas canvas)
{
    const WaitsView *view = state;
    const Row *row = &view->rows.items[at];
    const WaitRanking *ranking = ranking_of(browser);
    const Selection *selection = &ranking->analysis->selection;
    const WaitRow *waits = &ranking->rows.items[row->row];
    Pen pen = pen_at(canvas, 1, 0);
    pen_format(&pen, STYLE_PLAIN, "%7s %5.1f%%",
               selection_weight_text(selection, row->amount.weight).text,
               amount_percent(row->amount, selection->sum));
    pen.x = NAME_COLUMN + 2 * (int)row->depth;
    AUTO_BUFFER Buffer text = {0}, aside = {0};
    RowEnd end = {
        .style = STYLE_FAINT, .aside_style = STYLE_FAINT, .selected = at == view->list.cursor};
    if (row->type == ROW_OBJECT) {
        buffer_format(&text, "%s%s%s", wait_row_cause(waits), waits->name ? " " : "",
                      waits->name ? waits->name : "");
        buffer_format(&aside, "%s wait%s",
                      selection_samples_text(selection, row->amount.samples).text,
                      row->amount.samples == 1 ? "" : "s");
        if (waits->longest && row->amount.samples > 1)
            buffer_format(&aside, ", longest %s", text_duration(waits->longest).text);
        end.style = STYLE_TITLE;
        end.aside = buffer_text(&aside);
    } else if (row->type == ROW_REST) {
        buffer_format(&text, "(%s more)", text_count(row->count).text);
    } else {
        draw_party(browser, row, &pen, &end, &text);
    }
    end.name = end.name ? end.name : buffer_text(&text);
    row_end_draw(&end, canvas, pen);
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    WaitsView *view = state;
    if (!view->rows.count) {
        draw_notice(canvas, ranking_of(browser)
                                ? "None of these threads waited."
                                : "This file has no wall time; `stackview record --wall` adds it.");
        return;
    }
    row_list_draw_headings(&canvas, " Waited  Share  ",
                           "for what, at which of your lines, and who ended it");
    AUTO_BUFFER Buffer caveats = {0};
    wait_ranking_caveats(ranking_of(browser), &caveats);
    char *rest;
    for (char *line = caveats.length ? strtok_r(caveats.data, "\n", &rest) : NULL;
         line && canvas.height > 4; line = strtok_r(NULL, "\n", &rest)) {
        Pen pen = pen_at(canvas_take_bottom(&canvas, 1), 1, 0);
        pen_fitted(&pen, STYLE_WARNING, line, pen_room(&pen), CUT_END);
    }
    row_list_draw(browser, state, canvas, draw_row);
}

static Subject subject(Browser *browser, void *state)
{
    return subject_of_site(browser->analysis, site_of(browser, chosen(state)));
}

/* From an object's own row, it goes to its heaviest waker's. */
static void show_meanwhile(WaitsView *view, Browser *browser, Row row)
{
    WaitRanking *ranking = ranking_of(browser);
    const Parties *wakers = &ranking->rows.items[row.row].wakers;
    uint32_t waker = row.party || !wakers->count ? row.party : *wakers->items;
    ranking->parties.items[waker].is_asked = waker;
    if (browser_failed(browser, meanwhile_find(ranking)))
        return;
    const Parties *deeds = &ranking->parties.items[waker].meanwhile;
    if (!deeds->count) {
        browser_say(browser, "No recorded thread is known to have ended these waits");
        return;
    }
    list_rows(view, browser);
    for (size_t at = 0; at < view->rows.count; at++)
        if (view->rows.items[at].party == *deeds->items)
            view->list.cursor = at;
}

static bool handle(Browser *browser, void *state, Request request)
{
    WaitsView *view = state;
    const Row *row = chosen(view);
    if (row && request == REQUEST_LEFT && (row->type == ROW_WAKER || row->type == ROW_DEED)) {
        for (; row->type != ROW_WAKER; row--)
            view->list.cursor--;
        ranking_of(browser)->parties.items[row->party].is_asked = false;
        list_rows(view, browser);
        return true;
    }
    if (!row || (request != REQUEST_OPEN && request != REQUEST_RIGHT && request != REQUEST_MARK))
        return false;
    if (row->type == ROW_REST) {
        map_put(&view->shows_all, row->party, 1);
        list_rows(view, browser);
    } else if (row->type == ROW_OBJECT || row->type == ROW_WAKER) {
        show_meanwhile(view, browser, *row);
    } else if (browser->analysis->labels.items[site_of(browser, row)->label].kind !=
               LABEL_FUNCTION) {
        browser_say(browser, "No named function of yours is on these stacks");
    } else if (request == REQUEST_OPEN) {
        browser_visit(browser, VIEW_ANNOTATE, subject(browser, state));
    }
    return true;
}

static bool matches(Browser *browser, const void *state, size_t at)
{
    const WaitsView *view = state;
    const Row *row = &view->rows.items[at];
    const WaitRow *waits = &ranking_of(browser)->rows.items[row->row];
    if (row->type == ROW_OBJECT)
        return browser_matches(browser, wait_row_cause(waits)) ||
               (waits->name && browser_matches(browser, waits->name));
    LabelId label = site_of(browser, row)->label;
    return label && label_matches(browser, label);
}

static RowList rows(void *state)
{
    WaitsView *view = state;
    return (RowList){&view->list, view->rows.count, 1};
}

static void describe(Browser *browser, void *state, Canvas canvas)
{
    const Row *row = chosen(state);
    if (!row || canvas.height < 3)
        return;
    const WaitRanking *ranking = ranking_of(browser);
    const Profile *profile = ranking->analysis->profile;
    const WaitRow *waits = &ranking->rows.items[row->row];
    Pen pen = pen_at(canvas, 1, 0);
    pen_format(&pen, STYLE_TITLE, "%s ", wait_row_cause(waits));
    pen_fitted(&pen, STYLE_TITLE, waits->name ? waits->name : "", pen_room(&pen) - 1, CUT_MIDDLE);
    pen = pen_at(canvas, 1, 1);
    if (row->type == ROW_OBJECT || row->type == ROW_REST) {
        if (waits->queues_for_work)
            pen_text(&pen, STYLE_FAINT, "Idle threads seem to queue here for work.");
        return;
    }
    const Party *party = &ranking->parties.items[row->party];
    const char *via = cost_site_via(&ranking->costs, &party->site);
    pen_format(&pen, STYLE_PLAIN, "%.0f%% of that wait",
               amount_percent(row->amount, waits->amount));
    if (party->thread)
        pen_format(&pen, STYLE_FAINT, ", mostly thread %s",
                   profile->threads.items[party->thread].name);
    if (via) {
        pen_text(&pen, STYLE_FAINT, ", through ");
        pen_name(&pen, STYLE_PLAIN, via, pen_room(&pen) - 1);
    }
    pen = pen_at(canvas, 1, 2);
    pen_source_line(&pen, profile, party->site.file, party->site.line);
}

static bool has_content(const Browser *browser)
{
    return wait_ranking_applies(browser->profile);
}

static void release(void *state)
{
    WaitsView *view = state;
    vec_free(&view->rows);
    map_free(&view->shows_all);
}

const View waits_view = {
    .name = "waits",
    .title = "Waits",
    .state_size = sizeof(WaitsView),
    .hints = (const Hint[]){{REQUEST_OPEN, "what the holder did, or source"},
                            {REQUEST_EDIT, "edit"},
                            {REQUEST_SUMMARY, "summary"},
                            {0}},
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
    .reshape = reshape,
};
