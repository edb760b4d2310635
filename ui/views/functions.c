/* The flat list of functions, or of modules, files or packages that open into theirs. */
#include "analysis/diff/cause.h"
#include "base/memory.h"
#include "ui/browser/row_list.h"
#include "ui/browser/subject.h"
#include "ui/browser/table.h"
#include "ui/widgets/document.h"

#include <string.h>

typedef struct {
    Table table;
    FlatGrouping grouping;
    bool inside; /* the rows are the functions of `group` */
    uint64_t group;
    Buffer group_name;
    size_t below_minimum;
    Buffer cause; /* of a diff, in lines */
    bool has_opened;
} FunctionsState;

static bool lists_groups(const FunctionsState *functions)
{
    return functions->grouping != FLAT_BY_FUNCTION && !functions->inside;
}

static uint64_t group_of(const FunctionsState *functions, const Subject *subject)
{
    FlatRow row = {.label = subject->label,
                   .module = subject_module(subject),
                   .file = subject_place(subject).file};
    return flat_group(subject->analysis, functions->grouping, &row);
}

/* Makes the group the one that the list shows the inside of, or has its cursor on. */
static void choose_group(const Browser *browser, FunctionsState *functions, uint64_t group)
{
    functions->group = group;
    buffer_truncate(&functions->group_name, 0);
    if (!functions->inside)
        return;
    AUTO_VEC FlatRows groups = {0};
    flat_list(browser->analysis, functions->grouping, &groups);
    VEC_EACH (row, &groups)
        if (flat_group(browser->analysis, functions->grouping, row) == group)
            buffer_add(&functions->group_name, functions->grouping == FLAT_BY_PACKAGE
                                                   ? row->name
                                                   : path_base_name(row->name));
}

static void leave_out_light_rows(const Browser *browser, FunctionsState *functions)
{
    FlatRows *rows = &functions->table.rows;
    uint64_t least =
        weight_at_percent(browser->analysis->tree->nodes.items[0].total, browser->min_percent);
    size_t kept = 0;
    VEC_EACH (row, rows)
        if (tree_reaches(browser->analysis->tree, &row->values, least))
            rows->items[kept++] = *row;
    functions->below_minimum = rows->count - kept;
    rows->count = kept;
}

static void fill(const Browser *browser, FunctionsState *functions, const Subject *wanted)
{
    Table *table = &functions->table;
    if (functions->inside)
        flat_members(browser->analysis, functions->grouping, functions->group, &table->rows);
    else
        flat_list(browser->analysis, functions->grouping, &table->rows);
    leave_out_light_rows(browser, functions);
    size_t top = table->list.top;
    table_sort(table, table->order);
    for (size_t at = 0; at < table->rows.count; at++) {
        const FlatRow *row = &table->rows.items[at];
        if (lists_groups(functions)
                ? flat_group(browser->analysis, functions->grouping, row) == functions->group
                : row->label == wanted->label) {
            table->list.top = top;
            list_jump(&table->list, at);
            break;
        }
    }
}

/* A diff opens on its cause. One that changed through the library code below it is far down by
 * self, so the list is then by total. */
static void enter_diff(const Browser *browser, FunctionsState *functions)
{
    SCOPED(cause_free) Cause cause = cause_find(browser->analysis);
    buffer_truncate(&functions->cause, 0);
    cause_describe(browser->analysis, &cause, &functions->cause);
    bool opens = !functions->has_opened && !browser->subject.label;
    functions->has_opened = true;
    if (!opens || !cause.label)
        return;
    Subject subject = subject_of_label(browser->analysis, cause.label);
    const FlatRow *first = table_selected(&functions->table);
    if (first && first->label != cause.label)
        functions->table.order = FLAT_SORT_TOTAL;
    fill(browser, functions, &subject);
}

static void enter(Browser *browser, void *state)
{
    FunctionsState *functions = state;
    const Subject *subject = &browser->subject;
    if (subject_frame(subject) || (!functions->inside && (subject->module || subject->file)))
        choose_group(browser, functions, group_of(functions, subject));
    fill(browser, functions, &browser->subject);
    if (browser->diff)
        enter_diff(browser, functions);
}

static void reshape(Browser *browser, void *state)
{
    FunctionsState *functions = state;
    const FlatRow *row = table_selected(&functions->table);
    if (browser->view == VIEW_FUNCTIONS && lists_groups(functions) && row)
        functions->group = flat_group(browser->analysis, functions->grouping, row);
    if (!browser->superseded || !functions->inside || functions->grouping == FLAT_BY_PACKAGE)
        return;
    Subject group = subject_of_label(browser->superseded, 0);
    *(functions->grouping == FLAT_BY_MODULE ? &group.module : &group.file) = (Id)functions->group;
    group = subject_carry(&group, browser->analysis);
    functions->group = group_of(functions, &group);
}

static void name_group(const Browser *browser, const Table *table, size_t row, Pen *pen,
                       RowEnd *end, Buffer *text)
{
    (void)browser, (void)row;
    pen_text(pen, STYLE_PLAIN, "▸ ");
    if (((const FunctionsState *)table)->grouping == FLAT_BY_PACKAGE)
        return;
    const char *path = end->name;
    end->name = *path ? path_base_name(path) : "[no source file]";
    buffer_append(text, path, *path ? (size_t)(end->name - path) : 0);
    end->aside = buffer_text(text);
}

/* Takes its rows from the bottom of the canvas. */
static void draw_cause(const Buffer *cause, Canvas *canvas)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    AUTO_FREE char *text = string_copy_n(cause->data, cause->length - 1);
    document_text(&document, STYLE_NOTE, text);
    document_wrap(&document, canvas->width - 2, &rows);
    Canvas room =
        canvas_take_bottom(canvas, (int)MIN(rows.count + 1, (size_t)canvas->height * 2 / 5));
    canvas_fill(canvas_take_top(&room, room.height > 1), STYLE_FAINT, "─");
    for (int y = 0; y < room.height; y++)
        passage_draw(&rows.items[y], pen_at(room, 1, y));
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    static const char *const kinds[] = {"functions", "modules", "source files", "packages"};
    FunctionsState *functions = state;
    AUTO_BUFFER Buffer caption = {0};
    buffer_format(&caption, "%s %s", text_count(functions->table.rows.count).text,
                  kinds[functions->inside ? FLAT_BY_FUNCTION : functions->grouping]);
    if (functions->inside)
        buffer_format(&caption, " of %s", buffer_text(&functions->group_name));
    if (functions->table.order == FLAT_SORT_NAME)
        buffer_add(&caption, " by name");
    if (functions->below_minimum)
        buffer_format(
            &caption, ", and %zu below %.3g%%", functions->below_minimum,
            browser_minimum_of_all(browser, browser->analysis->tree->nodes.items[0].total));
    if (browser->diff && functions->table.order != FLAT_SORT_NAME)
        buffer_add(&caption, ", slower first; ≈ is within noise");
    if (functions->cause.length)
        draw_cause(&functions->cause, &canvas);
    table_draw(&functions->table, browser, canvas, buffer_text(&caption),
               browser->analysis->selection.sum, lists_groups(functions) ? name_group : NULL);
}

static bool handle(Browser *browser, void *state, Request request)
{
    FunctionsState *functions = state;
    Subject selected = table_subject(browser, state);
    const FlatRow *row = table_selected(&functions->table);
    bool opening = request == REQUEST_OPEN || request == REQUEST_MARK || request == REQUEST_ZOOM;
    if (request == REQUEST_SORT) {
        table_sort(&functions->table, (functions->table.order + 1) % (FLAT_SORT_NAME + 1));
    } else if (request == REQUEST_VARY) {
        functions->grouping = (functions->grouping + 1) % FLAT_GROUPING_COUNT;
        functions->inside = false;
        const Subject *wanted = selected.label ? &selected : &browser->subject;
        choose_group(browser, functions, group_of(functions, wanted));
        fill(browser, functions, wanted);
    } else if (lists_groups(functions) && row && (opening || request == REQUEST_RIGHT)) {
        functions->inside = true;
        choose_group(browser, functions, flat_group(browser->analysis, functions->grouping, row));
        fill(browser, functions, &selected);
    } else if (functions->inside && request == REQUEST_BACK) {
        functions->inside = false;
        fill(browser, functions, &selected);
    } else if (opening && subject_frame(&selected)) {
        browser_visit(browser, VIEW_PAGE, selected);
    } else {
        return table_handle(&functions->table, request);
    }
    return true;
}

static bool matches(Browser *browser, const void *state, size_t at)
{
    const FlatRow *row = &((const Table *)state)->rows.items[at];
    return row->label ? label_matches(browser, row->label) : browser_matches(browser, row->name);
}

static bool seek(Browser *browser, void *state, Seek how)
{
    Table *table = state;
    bool found = row_list_seek(browser, state, how);
    for (size_t at = 0; found && how == SEEK_BEST && at < table->rows.count; at++)
        if (browser->sought && strcmp(table->rows.items[at].name, browser->sought) == 0)
            list_jump(&table->list, at);
    return found;
}

static void release(void *state)
{
    FunctionsState *functions = state;
    table_release(&functions->table);
    buffer_free(&functions->group_name);
    buffer_free(&functions->cause);
}

const View functions_view = {
    .name = "flat",
    .title = "Functions",
    .short_title = "Funcs",
    .state_size = sizeof(FunctionsState),
    .has_columns = true,
    .hints = (const Hint[]){{REQUEST_OPEN, "callers and callees"},
                            {REQUEST_SORT, "order"},
                            {REQUEST_VARY, "by module, file or package"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = table_subject,
    .release = release,
    .rows = table_rows,
    .matches = matches,
    .seek = seek,
    .reshape = reshape,
};
