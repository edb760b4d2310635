/* Data types by their samples, then one type's layout, then the code that touches one field. */
#include "analysis/listing/type_ranking.h"
#include "ui/browser/cells.h"
#include "ui/browser/row_list.h"
#include "ui/browser/subject.h"
#include "ui/widgets/list.h"

#include <inttypes.h>
#include <string.h>

enum {
    BAR_WIDTH = 6,
    FIELD_COLUMN = 26
};

typedef enum {
    LEVEL_TYPES,
    LEVEL_FIELDS,
    LEVEL_USES,
    LEVEL_COUNT
} Level;

typedef struct {
    CodeStore *store; /* opened on first use */
    TypeRanking ranking;
    LayoutRows fields;
    FieldUses uses;
    Arena names;

    Level level;
    List lists[LEVEL_COUNT];
    Id open_type;
} TypesView;

static size_t row_count(const TypesView *view)
{
    const size_t counts[] = {view->ranking.types.count, view->fields.count, view->uses.count};
    return counts[view->level];
}

static const RankedType *chosen_type(const TypesView *view)
{
    return &view->ranking.types.items[view->lists[LEVEL_TYPES].cursor];
}

static const FieldUse *chosen_use(const TypesView *view)
{
    return view->level == LEVEL_USES ? vec_at(&view->uses, view->lists[LEVEL_USES].cursor) : NULL;
}

static void load_fields(Browser *browser, TypesView *view)
{
    vec_free(&view->fields);
    view->fields = layout_rows(&view->ranking, chosen_type(view));
    view->open_type = chosen_type(view)->type;
    browser_failed(browser, code_store_check(view->store));
}

static void load_uses(TypesView *view)
{
    const LayoutRow *field = &view->fields.items[view->lists[LEVEL_FIELDS].cursor];
    vec_free(&view->uses);
    arena_free(&view->names);
    view->uses = layout_uses(&view->ranking, field->touches, field->touch_count, &view->names);
}

/* Counts anew, and stays in the open type if it still has samples. */
static void enter(Browser *browser, void *state)
{
    TypesView *view = state;
    if (!view->store && browser_failed(browser, code_store_open(browser->profile, &view->store)))
        return;
    type_ranking_free(&view->ranking);
    view->ranking = type_ranking_new(browser->analysis, view->store);
    size_t at = 0;
    while (at < view->ranking.types.count && view->ranking.types.items[at].type != view->open_type)
        at++;
    if (at == view->ranking.types.count)
        view->level = LEVEL_TYPES;
    if (view->level >= LEVEL_FIELDS) {
        view->lists[LEVEL_TYPES].cursor = at;
        load_fields(browser, view);
    }
    if (view->level == LEVEL_USES && view->lists[LEVEL_FIELDS].cursor >= view->fields.count)
        view->level = LEVEL_FIELDS;
    if (view->level == LEVEL_USES)
        load_uses(view);
    List *list = &view->lists[view->level];
    if (list->cursor >= row_count(view))
        *list = (List){0};
}

static Subject subject(Browser *browser, void *state)
{
    const TypesView *view = state;
    const FieldUse *use = chosen_use(view);
    if (!use)
        return browser->subject;
    Subject subject = subject_of_label(browser->analysis, use->host);
    subject.module = use->module;
    subject.address = use->address;
    subject.file = code_store_file(view->store, use->place.file);
    subject.line = subject.file ? use->place.line : 0;
    return subject;
}

static void go_to_hottest_field(TypesView *view)
{
    size_t hottest = 0;
    for (size_t at = 0; at < view->fields.count; at++) {
        const LayoutRow *row = &view->fields.items[at], *best = &view->fields.items[hottest];
        bool is_inside = row->field.depth > best->field.depth &&
                         row->field.offset < best->field.offset + best->field.size;
        if (row->amount.weight > best->amount.weight ||
            (is_inside && row->amount.weight * 2 > best->amount.weight))
            hottest = at;
    }
    list_jump(&view->lists[LEVEL_FIELDS], hottest);
}

static void open_row(Browser *browser, TypesView *view)
{
    if (view->level == LEVEL_USES) {
        browser_visit(browser, VIEW_ANNOTATE, subject(browser, view));
        return;
    }
    if (view->level == LEVEL_TYPES) {
        load_fields(browser, view);
        view->lists[LEVEL_FIELDS] = (List){.height = view->lists[LEVEL_TYPES].height};
        go_to_hottest_field(view);
        view->level = LEVEL_FIELDS;
        if (view->open_type)
            return;
    }
    load_uses(view);
    view->lists[LEVEL_USES] = (List){0};
    if (view->uses.count)
        view->level = LEVEL_USES;
    else
        browser_say(browser, "No sampled instruction touches this");
}

static void step_fields(TypesView *view, bool forward)
{
    size_t count = view->fields.count, at = view->lists[LEVEL_FIELDS].cursor;
    for (size_t tried = 0; tried < count; tried++) {
        at = (at + (forward ? 1 : count - 1)) % count;
        if (view->fields.items[at].amount.samples)
            break;
    }
    list_jump(&view->lists[LEVEL_FIELDS], at);
}

static bool handle(Browser *browser, void *state, Request request)
{
    TypesView *view = state;
    bool opens = request == REQUEST_OPEN || request == REQUEST_RIGHT || request == REQUEST_ANNOTATE;
    if (opens && row_count(view))
        open_row(browser, view);
    else if ((request == REQUEST_BACK || request == REQUEST_LEFT) && view->level > LEVEL_TYPES)
        view->level = view->open_type ? view->level - 1 : LEVEL_TYPES;
    else if ((request == REQUEST_NEXT_SPOT || request == REQUEST_PREVIOUS_SPOT) &&
             view->level == LEVEL_FIELDS)
        step_fields(view, request == REQUEST_NEXT_SPOT);
    else if (request == REQUEST_HOT_PATH && view->level == LEVEL_FIELDS)
        go_to_hottest_field(view);
    else
        return false;
    return true;
}

/* A row as text: fixed columns, a name, and what goes to its right. */
typedef struct {
    Amount amount;
    Buffer numbers, name, aside;
    Style style;
} RowText;

static void row_text_free(RowText *text)
{
    buffer_free(&text->numbers);
    buffer_free(&text->name);
    buffer_free(&text->aside);
}

static RowText row_text(const TypesView *view, size_t at)
{
    const TypeRanking *ranking = &view->ranking;
    RowText text = {.style = STYLE_PLAIN};
    if (view->level == LEVEL_TYPES) {
        const RankedType *type = &ranking->types.items[at];
        uint64_t size = ranked_type_row(ranking, type)->size;
        buffer_add(&text.aside, ranked_type_row(ranking, type)->scope);
        text.amount = type->amount;
        text.style = type->type ? STYLE_PLAIN : STYLE_FAINT;
        buffer_format(&text.numbers, "%7s", type->type ? text_count(size).text : "");
        buffer_add(&text.name, ranked_type_name(ranking, type));
    } else if (view->level == LEVEL_FIELDS) {
        const LayoutRow *row = &view->fields.items[at];
        text.amount = row->amount;
        text.style = row->kind == LAYOUT_FIELD  ? STYLE_PLAIN
                     : row->kind == LAYOUT_HOLE ? STYLE_WARNING
                                                : STYLE_FAINT;
        buffer_format(&text.numbers, "%#7" PRIx64 " %5s", row->field.offset,
                      row->kind == LAYOUT_CACHE_LINE ? "" : text_count(row->field.size).text);
        buffer_add(&text.name, row->kind == LAYOUT_CACHE_LINE ? "── " : "");
        layout_row_name(row, &text.name);
        buffer_add(&text.name, row->kind == LAYOUT_CACHE_LINE ? " ──────────" : "");
        buffer_add(&text.aside, row->field.type);
    } else {
        const FieldUse *use = &view->uses.items[at];
        text.amount = use->touch->amount;
        buffer_format(&text.numbers, "%8" PRIx64, use->address);
        buffer_add(&text.name, use->function);
        if (use->place.line)
            source_place_describe(&text.aside, use->place);
    }
    return text;
}

static void draw_row(Browser *browser, const void *state, size_t at, Canvas canvas)
{
    (void)browser;
    const TypesView *view = state;
    SCOPED(row_text_free) RowText text = row_text(view, at);
    Amount barred = view->level == LEVEL_TYPES ? view->ranking.memory : chosen_type(view)->amount;
    Pen pen = pen_at(canvas, 1, 0);
    if (text.amount.samples) {
        pen_percent(&pen, amount_percent(text.amount, view->ranking.whole) / 100);
        pen.x++;
        pen_bar(&pen, STYLE_BAR, amount_percent(text.amount, barred) / 100, BAR_WIDTH);
    }
    pen.x = 8 + BAR_WIDTH;
    pen_format(&pen, STYLE_FAINT, "%s  ", buffer_text(&text.numbers));
    int left = pen.x;
    if (view->level == LEVEL_FIELDS)
        pen_fitted(&pen, text.style, buffer_text(&text.name), pen_room(&pen), CUT_END);
    else
        pen_name(&pen, text.style, buffer_text(&text.name), pen_room(&pen));
    if (at == view->lists[view->level].cursor)
        list_draw_cursor(canvas, 0, left, pen.x);
    pen.x = MAX(pen.x + 2, left + FIELD_COLUMN);
    if (text.aside.length && pen_room(&pen) > 3)
        pen_name(&pen, STYLE_FAINT, text.aside.data, pen_room(&pen));
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    TypesView *view = state;
    if (!view->ranking.types.count) {
        draw_notice(canvas, "No sample counts for a memory access that the database knows");
        return;
    }
    static const char *const headings[] = {" Share          Size  Type",
                                           " Share        Offset  Size  Fields of ",
                                           " Share        Address  Code that touches "};
    Pen pen = pen_at(canvas_take_top(&canvas, 1), 1, 0);
    pen_text(&pen, STYLE_HEADING, headings[view->level]);
    if (view->level == LEVEL_USES && view->open_type)
        pen_format(&pen, STYLE_TITLE, "%s of ",
                   view->fields.items[view->lists[LEVEL_FIELDS].cursor].field.name);
    if (view->level > LEVEL_TYPES)
        pen_name(&pen, STYLE_TITLE, ranked_type_name(&view->ranking, chosen_type(view)),
                 pen_room(&pen));
    row_list_draw(browser, state, canvas, draw_row);
}

static void describe(Browser *browser, void *state, Canvas canvas)
{
    const TypesView *view = state;
    size_t cursor = view->lists[view->level].cursor;
    if (cursor >= row_count(view))
        return;
    SCOPED(row_text_free) RowText text = row_text(view, cursor);
    Buffer lines[3] = {{0}};
    if (chosen_use(view))
        access_describe(browser->profile, chosen_use(view)->touch->access, &lines[0]);
    else
        buffer_add(&lines[0],
                   view->level == LEVEL_TYPES ? text.name.data : buffer_text(&text.aside));
    buffer_format(&lines[1], "%s samples",
                  selection_samples_text(&browser->analysis->selection, text.amount.samples).text);
    if (view->level > LEVEL_TYPES)
        buffer_format(&lines[1], ", %.1f%% of the type's",
                      amount_percent(text.amount, chosen_type(view)->amount));
    type_ranking_summary(&view->ranking, &lines[2]);
    for (int y = 0; y < (int)COUNT_OF(lines); y++) {
        Pen pen = pen_at(canvas, 1, y);
        pen_fitted(&pen, y ? STYLE_FAINT : STYLE_PLAIN, buffer_text(&lines[y]), pen_room(&pen),
                   CUT_END);
        buffer_free(&lines[y]);
    }
}

static bool matches(Browser *browser, const void *state, size_t at)
{
    const TypesView *view = state;
    SCOPED(row_text_free) RowText text = row_text(view, at);
    return browser_matches(browser, buffer_text(&text.name));
}

static RowList rows(void *state)
{
    TypesView *view = state;
    return (RowList){&view->lists[view->level], row_count(view), 1};
}

static void release(void *state)
{
    TypesView *view = state;
    vec_free(&view->uses);
    vec_free(&view->fields);
    arena_free(&view->names);
    type_ranking_free(&view->ranking);
    code_store_free(view->store);
}

/* The open type is known by its name in a newer snapshot. */
static void reshape(Browser *browser, void *state)
{
    TypesView *view = state;
    if (!browser->superseded)
        return;
    TypesView kept = {.level = view->level};
    memcpy(kept.lists, view->lists, sizeof kept.lists);
    if (view->open_type &&
        !browser_failed(browser, code_store_open(browser->profile, &kept.store))) {
        const DataType *open =
            &browser->superseded->profile->annotations.types.items[view->open_type];
        EACH_ID (id, &browser->profile->annotations.types) {
            const DataType *type = &browser->profile->annotations.types.items[id];
            if (type->size == open->size && strcmp(type->name, open->name) == 0 &&
                strcmp(type->scope, open->scope) == 0)
                kept.open_type = id;
        }
    }
    kept.level = kept.open_type ? kept.level : LEVEL_TYPES;
    release(view);
    *view = kept;
}

const View types_view = {
    .name = "types",
    .title = "Types",
    .state_size = sizeof(TypesView),
    .hints = (const Hint[]){{REQUEST_OPEN, "fields, then code"},
                            {REQUEST_BACK, "back"},
                            {REQUEST_SEARCH, "search"},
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
    .reshape = reshape,
};
