#include "analysis/flat.h"

#include "analysis/columns/column_set.h"
#include "analysis/select/pattern.h"
#include "analysis/tree/links.h"
#include "base/memory.h"

#include <string.h>

/* Rows being summed, and for each link 1 + the index of the row that it counts for, or 0. */
typedef struct {
    const Analysis *analysis;
    FlatRows *rows;
    uint32_t *link_rows;
    Map by_key;
    const Yardstick *yardstick;
} Tally;

static Tally tally_start(const Analysis *analysis, FlatRows *rows)
{
    rows->count = 0;
    return (Tally){analysis,
                   rows,
                   NEW_ARRAY(uint32_t, analysis_link_count(analysis)),
                   {0},
                   analysis->diff ? &analysis->diff->functions : NULL};
}

/* Counts the link for the key's row. Returns the row if it is new, for the caller to name. */
static inline FlatRow *tally_link(Tally *tally, LinkId link, uint64_t key)
{
    uint32_t fresh = (uint32_t)tally->rows->count + 1;
    tally->link_rows[link] = map_get_or_put(&tally->by_key, key, fresh);
    if (tally->link_rows[link] != fresh)
        return NULL;
    vec_push(tally->rows, (FlatRow){0});
    return &vec_last(tally->rows);
}

/* Listing again finds the same values, and so takes no more memory. */
static const Value *keep_values(const Analysis *analysis, const Value *values, size_t count)
{
    return interner_keep(&analysis->cache->row_values, values, count * sizeof *values);
}

static void tally_add(const Tally *tally, Value *others, Part part, const Amount *amounts)
{
    const Analysis *analysis = tally->analysis;
    size_t width = analysis->columns.count - 1;
    EACH_ID (id, &analysis->links) {
        if (!tally->link_rows[id])
            continue;
        size_t at = tally->link_rows[id] - 1, column = link_column(analysis, id);
        FlatRow *row = &tally->rows->items[at];
        row->marks |= analysis->links.items[id].marks & NODE_MARKS;
        if (column)
            value_add(&others[at * width + column - 1], part, amounts[id]);
        else
            amount_add(part == PART_SELF ? &row->values.self : &row->values.total, amounts[id]);
    }
}

static void tally_finish(Tally *tally, FlatOrder order)
{
    const Analysis *analysis = tally->analysis;
    size_t count = tally->rows->count, width = analysis->columns.count - 1;
    AUTO_FREE Value *others = NEW_ARRAY(Value, count * width + 1);
    tally_add(tally, others, PART_SELF, links_selves(analysis));
    ancestry_keep_outermost(links_ancestry(analysis), tally->link_rows, count + 1);
    tally_add(tally, others, PART_TOTAL, links_totals(analysis));
    const Value *kept = width ? keep_values(analysis, others, count * width) : NULL;
    for (size_t at = 0; kept && at < count; at++) {
        tally->rows->items[at].values.others = kept + at * width;
        tally->rows->items[at].values.yardstick = tally->yardstick;
    }
    free(tally->link_rows);
    map_free(&tally->by_key);
    flat_sort(tally->rows, order);
}

static FlatRow function_row(const Analysis *analysis, const Link *link)
{
    const Label *label = &analysis->labels.items[link->label];
    const Function *function = &analysis->profile->functions.items[link_function(analysis, link)];
    Id file = function->file ? function->file : analysis->profile->frames.items[link->frame].file;
    return (FlatRow){.name = label->name,
                     .label = link->label,
                     .module = function->module,
                     .file = file,
                     .line = function->line};
}

static const char *package_of(const Analysis *analysis, LabelId label)
{
    return analysis_function_package(analysis, analysis->labels.items[label].function);
}

uint64_t flat_group(const Analysis *analysis, FlatGrouping grouping, const FlatRow *row)
{
    if (grouping != FLAT_BY_PACKAGE)
        return grouping == FLAT_BY_MODULE ? row->module : row->file;
    const char *name = row->label ? package_of(analysis, row->label) : row->name;
    return name ? hash_bytes(name, strlen(name)) : 0;
}

static uint64_t group_of(const Analysis *analysis, const Link *link, FlatGrouping grouping)
{
    FlatRow row = function_row(analysis, link);
    return flat_group(analysis, grouping, &row);
}

static FlatRow group_row(const Analysis *analysis, const Link *link, FlatGrouping grouping)
{
    if (grouping == FLAT_BY_PACKAGE)
        return (FlatRow){.name = package_of(analysis, link->label)};
    const Profile *profile = analysis->profile;
    Id id = (Id)group_of(analysis, link, grouping);
    if (grouping == FLAT_BY_MODULE)
        return (FlatRow){.name = id ? profile->modules.items[id].path : "[no module]",
                         .module = id};
    return (FlatRow){.name = id ? profile->files.items[id].path : "[no source file]", .file = id};
}

void flat_members(const Analysis *analysis, FlatGrouping grouping, uint64_t group, FlatRows *rows)
{
    Tally tally = tally_start(analysis, rows);
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        if (!link_is_listed(analysis, link) ||
            (grouping != FLAT_BY_FUNCTION && group_of(analysis, link, grouping) != group))
            continue;
        FlatRow *row = tally_link(&tally, id, link->label);
        if (row)
            *row = function_row(analysis, link);
    }
    tally_finish(&tally, FLAT_SORT_SELF);
}

void flat_list(const Analysis *analysis, FlatGrouping grouping, FlatRows *rows)
{
    if (grouping == FLAT_BY_FUNCTION) {
        flat_members(analysis, grouping, 0, rows);
        return;
    }
    Tally tally = tally_start(analysis, rows);
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        if (!link_is_listed(analysis, link))
            continue;
        FlatRow *row = tally_link(&tally, id, group_of(analysis, link, grouping));
        if (row)
            *row = group_row(analysis, link, grouping);
    }
    tally_finish(&tally, FLAT_SORT_SELF);
    VEC_EACH (row, rows)
        row->marks = 0;
}

void flat_lines(const Analysis *analysis, LabelId label, FlatRows *rows)
{
    const uint32_t *sites = frame_sites(analysis);
    Tally tally = tally_start(analysis, rows);
    tally.yardstick = analysis->diff ? &analysis->diff->lines : NULL;
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        if (!link_is_listed(analysis, link) || (label && link->label != label))
            continue;
        FlatRow *row = tally_link(&tally, id, map_pair(link->label, sites[link->frame]));
        if (row) {
            *row = function_row(analysis, link);
            row->file = analysis->profile->frames.items[link->frame].file;
            row->line = analysis->profile->frames.items[link->frame].line;
        }
    }
    tally_finish(&tally, FLAT_SORT_SELF);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const FlatRow *one = left, *other = right;
    FlatOrder order = *(const FlatOrder *)context;
    int place = COMPARE(map_pair(one->file, one->line), map_pair(other->file, other->line));
    int first = order == FLAT_SORT_LINE ? place : 0;
    if (order == FLAT_SORT_SELF || order == FLAT_SORT_TOTAL) {
        bool by_self = order == FLAT_SORT_SELF;
        first = values_compare(&one->values, &other->values, by_self ? PART_SELF : PART_TOTAL);
        if (!first)
            first = values_compare(&one->values, &other->values, by_self ? PART_TOTAL : PART_SELF);
    }
    if (!first)
        first = strcmp(one->name, other->name);
    return first ? first : place ? place : COMPARE(one->label, other->label);
}

void flat_sort(FlatRows *rows, FlatOrder order)
{
    if (rows->count > 1)
        qsort_r(rows->items, rows->count, sizeof(FlatRow), compare_rows, &order);
}

typedef enum {
    SIDE_ITSELF,
    SIDE_CALLERS,
    SIDE_CALLEES
} Side;

static FlatRows list_side(const Analysis *analysis, LabelId label, Side side)
{
    FlatRows rows = {0};
    Tally tally = tally_start(analysis, &rows);
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        const Link *caller = &analysis->links.items[link->parent];
        const Link *subject = side == SIDE_CALLEES ? caller : link;
        const Link *named = side == SIDE_CALLERS ? caller : link;
        if (subject->label != label || subject->marks & MARK_OUTSIDE ||
            !label_is_frame(&analysis->labels.items[named->label]))
            continue;
        FlatRow *row = tally_link(&tally, id, named->label);
        if (row)
            *row = function_row(analysis, named);
    }
    tally_finish(&tally, FLAT_SORT_TOTAL);
    return rows;
}

/* A row for each line of the user's that leads to the label through library code alone. With
 * `all`, calls that have no such line count for their direct caller. */
static FlatRows list_sites(const Analysis *analysis, LabelId label, bool all)
{
    const uint32_t *sites = analysis->diff ? NULL : frame_sites(analysis);
    AUTO_FREE LinkId *nearest = NEW_ARRAY(LinkId, analysis_link_count(analysis));
    const Link *links = analysis->links.items;
    FlatRows rows = {0};
    Tally tally = tally_start(analysis, &rows);
    EACH_ID (id, &analysis->links) {
        const Label *here = &analysis->labels.items[links[id].label];
        LinkId own = nearest[links[id].parent];
        bool is_own =
            label_is_frame(here) && here->kind != LABEL_MARKER && here->origin == ORIGIN_MINE;
        nearest[id] = is_own ? id : own;
        if (links[id].label != label || links[id].marks & MARK_OUTSIDE)
            continue;
        const Link *caller = &links[own ? own : links[id].parent];
        const Label *named = &analysis->labels.items[caller->label];
        if (!own && !(all && (label_is_frame(named) || named->origin != ORIGIN_MINE)))
            continue;
        uint32_t site = own && sites ? sites[caller->frame] : 0;
        FlatRow *row = tally_link(&tally, id, map_pair(caller->label, site));
        if (row)
            *row = function_row(analysis, caller);
        if (row && site) {
            row->file = analysis->profile->frames.items[caller->frame].file;
            row->line = analysis->profile->frames.items[caller->frame].line;
        }
    }
    tally_finish(&tally, FLAT_SORT_TOTAL);
    return rows;
}

FunctionPage function_page(const Analysis *analysis, LabelId label)
{
    bool is_library = analysis->labels.items[label].origin != ORIGIN_MINE;
    bool is_folded = is_library && analysis->shape.library == LIBRARY_FOLD;
    FunctionPage page = {
        .function = {.name = analysis->labels.items[label].name,
                     .label = label,
                     .values.yardstick = analysis->diff ? &analysis->diff->functions : NULL},
        .callers = is_folded ? list_sites(analysis, label, true)
                             : list_side(analysis, label, SIDE_CALLERS),
        .sites = is_library ? list_sites(analysis, label, false) : (FlatRows){0},
        .callees = list_side(analysis, label, SIDE_CALLEES),
    };
    /* The marks gathered for a caller are the function's, not its own. */
    VEC_EACH (caller, &page.callers)
        caller->marks = 0;
    VEC_EACH (site, &page.sites)
        site->marks = 0;
    AUTO_VEC FlatRows itself = list_side(analysis, label, SIDE_ITSELF);
    if (itself.count)
        page.function = itself.items[0];
    return page;
}

void function_page_free(FunctionPage *page)
{
    vec_free(&page->callers);
    vec_free(&page->sites);
    vec_free(&page->callees);
}

typedef enum {
    FIT_NONE,
    FIT_PATTERN,
    FIT_TAIL,
    FIT_OTHER_NAME,
    FIT_SHOWN_NAME
} Fit;

static bool ends_path(const char *name, const char *tail)
{
    size_t extra = strlen(name) - strlen(tail);
    return text_ends_with(name, tail) && extra && strchr(":./", name[extra - 1]);
}

static Fit fit_of(const Analysis *analysis, const Label *label, const char *text, Pattern *pattern)
{
    if (strcmp(label->name, text) == 0)
        return FIT_SHOWN_NAME;
    if (strcmp(label->key, text) == 0)
        return FIT_OTHER_NAME;
    for (uint32_t style = 0; style < SHAPE_NAMES_COUNT; style++)
        if (strcmp(analysis_function_name(analysis, label->function, style), text) == 0)
            return FIT_OTHER_NAME;
    if (ends_path(label->name, text) || ends_path(label->key, text))
        return FIT_TAIL;
    return pattern_matches(pattern, label->name) ? FIT_PATTERN : FIT_NONE;
}

static Error *several_match(const FlatRows *rows, const char *text)
{
    enum {
        MOST_LISTED = 8
    };
    AUTO_BUFFER Buffer names = {0};
    for (size_t at = 0; at < MIN(rows->count, MOST_LISTED); at++)
        buffer_format(&names, "%s'%s'", at ? ", " : "", rows->items[at].name);
    return error_new("%zu functions match '%s'; name one of %s%s", rows->count, text,
                     buffer_text(&names), rows->count > MOST_LISTED ? ", ..." : "");
}

void analysis_list_fitting(const Analysis *analysis, const char *text, TextList *keys)
{
    AUTO_PATTERN Pattern *pattern = pattern_new_lenient(text);
    Fit best = FIT_PATTERN;
    text_list_clear(keys);
    VEC_EACH (label, &analysis->labels) {
        Fit fit = label_is_frame(label) ? fit_of(analysis, label, text, pattern) : FIT_NONE;
        if (fit > best)
            text_list_clear(keys);
        best = MAX(best, fit);
        if (fit == best && label->origin != ORIGIN_MINE)
            text_list_add(keys, label->key);
    }
}

Error *analysis_reveal(Analysis **analysis, const char *text)
{
    if (!text || (*analysis)->shape.library != LIBRARY_FOLD)
        return NULL;
    AUTO_SHAPE Shape shape = shape_copy(&(*analysis)->shape);
    analysis_list_fitting(*analysis, text, &shape.kept);
    Analysis *folded = *analysis;
    TRY(column_set_new(folded->profile, &shape, folded, NULL, analysis));
    analysis_free(folded);
    return NULL;
}

Error *analysis_find_label(const Analysis *analysis, const char *text, LabelId *label)
{
    AUTO_VEC FlatRows rows = {0};
    flat_list(analysis, FLAT_BY_FUNCTION, &rows);
    flat_sort(&rows, FLAT_SORT_TOTAL);
    AUTO_PATTERN Pattern *pattern = pattern_new_lenient(text);
    Fit best = FIT_PATTERN;
    size_t count = 0;
    VEC_EACH (row, &rows) {
        Fit fit = fit_of(analysis, &analysis->labels.items[row->label], text, pattern);
        if (fit > best)
            count = 0;
        if (fit >= best) {
            best = fit;
            rows.items[count++] = *row;
        }
    }
    if (best == FIT_PATTERN)
        TRY(pattern_check(pattern));
    rows.count = count;
    if (!count)
        return error_new("no function with samples matches '%s'; `stackview report --view flat` "
                         "lists them",
                         text);
    /* No name could tell namesakes apart, so the heaviest is meant. */
    VEC_EACH (row, &rows)
        if (strcmp(row->name, rows.items[0].name) != 0)
            return several_match(&rows, text);
    *label = rows.items[0].label;
    return NULL;
}
