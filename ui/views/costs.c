/* The kinds of cost, each above the lines that pay most of it. */
#include "analysis/select/event.h"
#include "ui/browser/cells.h"
#include "ui/browser/headline.h"
#include "ui/browser/row_list.h"
#include "ui/browser/subject.h"

enum {
    BAR_WIDTH = 5,
    SITES_AT_FIRST = 3
};

typedef enum {
    ROW_KIND,
    ROW_SITE,
    ROW_REST
} RowType;

typedef struct {
    RowType type;
    CostKind kind;
    CostSite site; /* of other rows, only the amount */
    size_t count;  /* of the sites that the rest stands for */
} Row;

typedef struct {
    VEC(Row) rows;
    List list;
    bool shows_all[COST_KIND_COUNT];
} CostsView;

static const Row *chosen(const CostsView *view)
{
    return vec_at(&view->rows, view->list.cursor);
}

static bool is_at(const CostSite *site, const Row *row)
{
    return site->label == row->site.label && site->file == row->site.file &&
           site->line == row->site.line;
}

static void add_kind(CostsView *view, Browser *browser, CostKind kind, const Row *held)
{
    const Costs *costs = &headline_summary(browser)->costs;
    Amount root = browser->analysis->tree->nodes.items[0].total;
    AUTO_VEC CostSites sites = {0};
    costs_sites(costs, kind, &sites);
    if (held->kind == kind)
        view->list.cursor = view->rows.count;
    vec_push(&view->rows, (Row){ROW_KIND, kind, {.amount = costs->kinds[kind]}, 0});
    Row rest = {.type = ROW_REST, .kind = kind};
    for (size_t at = 0; at < sites.count; at++) {
        const CostSite *site = &sites.items[at];
        bool is_held = held->kind == kind && held->type == ROW_SITE && is_at(site, held);
        if (is_held)
            view->list.cursor = view->rows.count;
        if (is_held || view->shows_all[kind] || !at ||
            (at < SITES_AT_FIRST && amount_percent(site->amount, root) >= browser->min_percent)) {
            vec_push(&view->rows, (Row){ROW_SITE, kind, *site, 0});
        } else {
            rest.count++;
            amount_add(&rest.site.amount, site->amount);
        }
    }
    if (rest.count)
        vec_push(&view->rows, rest);
}

static void enter(Browser *browser, void *state)
{
    CostsView *view = state;
    Row held = chosen(view) ? *chosen(view) : (Row){0};
    const Subject *wanted = &browser->subject;
    if (browser->wanted_cost)
        held = (Row){wanted->label ? ROW_SITE : ROW_KIND,
                     browser->wanted_cost,
                     {.label = wanted->label, .file = wanted->file, .line = wanted->line},
                     0};
    browser->wanted_cost = COST_NONE;
    CostKind ranking[COST_KIND_COUNT];
    size_t count = costs_ranking(&headline_summary(browser)->costs, ranking);
    view->rows.count = view->list.cursor = 0;
    for (size_t at = 0; at < count; at++)
        add_kind(view, browser, ranking[at], &held);
}

static void draw_row(Browser *browser, const void *state, size_t at, Canvas canvas)
{
    const CostsView *view = state;
    const Row *row = &view->rows.items[at];
    const Analysis *analysis = browser->analysis;
    const Costs *costs = &headline_summary(browser)->costs;
    const CostSite *site = &row->site;
    AUTO_BUFFER Buffer text = {0};
    RowEnd end = {.name = cost_kind_name(row->kind),
                  .style = STYLE_TITLE,
                  .selected = at == view->list.cursor};
    if (row->type == ROW_REST) {
        buffer_format(&text, "(%s more)", text_count(row->count).text);
        end.name = buffer_text(&text);
        end.style = STYLE_FAINT;
    } else if (row->type == ROW_SITE) {
        place_text(analysis->profile, site->module, (NodePlace){site->file, site->line}, &text);
        end.name = cost_site_name(costs, site);
        end.style = site->label ? label_style(browser, site->label) : STYLE_LIBRARY;
        row_end_mark(&end, STYLE_FAINT, "%s", buffer_text(&text));
        end.aside = cost_site_via(costs, site);
        end.aside_style = STYLE_LIBRARY;
    }
    Pen pen = pen_at(canvas, 1, 0);
    Amount whole = analysis->selection.sum;
    pen_format(&pen, STYLE_PLAIN, "%7s ", amount_text(browser, site->amount, whole).text);
    pen_bar(&pen, STYLE_BAR, amount_percent(site->amount, whole) / 100, BAR_WIDTH);
    pen.x += row->type == ROW_KIND ? 1 : 3;
    row_end_draw(&end, canvas, pen);
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    CostsView *view = state;
    if (!view->rows.count) {
        draw_notice(canvas, "No sample is in allocation, copying or another known kind of cost.");
        return;
    }
    row_list_draw_headings(&canvas,
                           browser->numbers < NUMBERS_SAMPLES ? "  Share       " : "  Total       ",
                           "kinds of cost, your lines that pay them, and what those call");
    row_list_draw(browser, state, canvas, draw_row);
}

static Subject subject(Browser *browser, void *state)
{
    const Row *row = chosen(state);
    CostSite site = row ? row->site : (CostSite){0};
    Subject subject = subject_of_site(browser->analysis, &site);
    subject.values = (Values){.total = site.amount};
    return subject;
}

static bool handle(Browser *browser, void *state, Request request)
{
    CostsView *view = state;
    const Row *row = chosen(view);
    bool toggles = request == REQUEST_OPEN || request == REQUEST_MARK;
    if (!row || (!toggles && request != REQUEST_LEFT && request != REQUEST_RIGHT))
        return false;
    if (request == REQUEST_OPEN && row->type == ROW_SITE) {
        if (browser->analysis->labels.items[row->site.label].kind == LABEL_FUNCTION)
            browser_visit(browser, VIEW_ANNOTATE, subject(browser, state));
        else
            browser_say(browser, "No named function of yours is on these stacks");
        return true;
    }
    size_t cursor = view->list.cursor;
    bool was_rest = row->type == ROW_REST;
    bool shows_all = toggles ? !view->shows_all[row->kind] : request == REQUEST_RIGHT;
    view->shows_all[row->kind] = shows_all;
    enter(browser, state);
    if (was_rest && shows_all)
        view->list.cursor = cursor;
    return true;
}

static bool matches(Browser *browser, const void *state, size_t at)
{
    const CostsView *view = state;
    const Row *row = &view->rows.items[at];
    if (row->type == ROW_KIND)
        return browser_matches(browser, cost_kind_name(row->kind));
    return row->site.label && label_matches(browser, row->site.label);
}

static RowList rows(void *state)
{
    CostsView *view = state;
    return (RowList){&view->list, view->rows.count, 1};
}

static void describe(Browser *browser, void *state, Canvas canvas)
{
    const Row *row = chosen(state);
    if (!row || canvas.height < 3)
        return;
    Pen pen = pen_at(canvas, 1, 0);
    pen_format(&pen, STYLE_TITLE, "%s: ", cost_kind_name(row->kind));
    pen_fitted(&pen, STYLE_PLAIN, cost_kind_meaning(row->kind), pen_room(&pen), CUT_END);
    pen = pen_at(canvas, 1, 1);
    const Selection *selection = &browser->analysis->selection;
    pen_format(&pen, STYLE_PLAIN, "%s %ss  ",
               selection_samples_text(selection, row->site.amount.samples).text,
               event_sample_noun(&browser->profile->events.items[selection->event]));
    pen_source_line(&pen, browser->analysis->profile, row->site.file, row->site.line);
    const char *via = cost_site_via(&headline_summary(browser)->costs, &row->site);
    if (via) {
        pen = pen_at(canvas, 1, 2);
        pen_text(&pen, STYLE_FAINT, "mostly through ");
        pen_name(&pen, STYLE_PLAIN, via, pen_room(&pen) - 1);
    }
}

static void release(void *state)
{
    vec_free(&((CostsView *)state)->rows);
}

const View costs_view = {
    .name = "costs",
    .title = "Costs",
    .state_size = sizeof(CostsView),
    .hints = (const Hint[]){{REQUEST_OPEN, "source, or all lines"},
                            {REQUEST_EDIT, "edit"},
                            {REQUEST_SUMMARY, "summary"},
                            {0}},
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
