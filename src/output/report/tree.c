/* The call tree and the callers tree. */
#include "analysis/findings/finding.h"
#include "analysis/node_path.h"
#include "base/memory.h"
#include "output/report/columns.h"

typedef struct {
    const Page *page;
    Tree *tree;
    const ReportColumn *columns;
    uint64_t least;
    Branches branches;
    Map notes; /* by node: the first note on it */
} Writer;

/* A node whose children are being written. */
typedef struct {
    NodeId node;
    Children children;
    size_t shown, next, written;
    Amount rest; /* of the children that are not shown */
    size_t row;  /* the node's index among the JSON nodes */
} Level;

static const ReportColumn tree_columns[] = {{"Total", 6, NUMBER_PERCENT, PART_TOTAL, 0},
                                            {"Self", 6, NUMBER_PERCENT, PART_SELF, 0},
                                            {"Samples", 9, NUMBER_SAMPLES, PART_TOTAL, 0},
                                            {0}};

static const ReportColumn callers_columns[] = {{"Share", 6, NUMBER_PERCENT, PART_TOTAL, 0},
                                               {"Samples", 9, NUMBER_SAMPLES, PART_TOTAL, 0},
                                               {0}};

static bool is_shown(const Writer *writer, NodeId node)
{
    Values values = tree_values(writer->tree, node);
    return page_shows(writer->page, &values, writer->least);
}

static Level level_of(const Writer *writer, NodeId node, size_t row)
{
    Level level = {.node = node, .children = tree_children(writer->tree, node), .row = row};
    for (size_t at = 0; at < level.children.count; at++)
        if (is_shown(writer, level.children.items[at]))
            level.shown++;
        else
            amount_add(&level.rest, writer->tree->nodes.items[level.children.items[at]].total);
    return level;
}

static Amount whole_under(const Writer *writer, NodeId parent)
{
    const Page *page = writer->page;
    return page->request->percent_of == PERCENT_OF_PARENT ? writer->tree->nodes.items[parent].total
                                                          : page->whole;
}

/* The page, with each column's 100% for the parent's children. */
static Page page_under(const Writer *writer, NodeId parent, Values *wholes)
{
    Page page = *writer->page;
    *wholes = tree_values(writer->tree, parent);
    page.wholes = page.request->percent_of == PERCENT_OF_PARENT ? wholes : page.wholes;
    return page;
}

static void write_marks(const Writer *writer, NodeId id)
{
    FILE *out = writer->page->out;
    const Node *node = &writer->tree->nodes.items[id];
    if (*marks_text(node->marks))
        fprintf(out, " %s", marks_text(node->marks));
    if (node->marks & MARK_SUSPICIOUS)
        fputs(" (suspicious recursion)", out);
    else if (node->recursion_depth)
        fprintf(out, " (recursive, depth %u)", node->recursion_depth);
    else if (node->marks & MARK_RECURSIVE)
        fputs(" (recursive)", out);
    if (node->marks & MARK_REPAIRED)
        fputs(" (skid repaired)", out);
    if (node->hidden)
        fprintf(out, " (+%u library frame%s)", node->hidden, node->hidden > 1 ? "s" : "");
}

typedef enum {
    REST_NOWHERE,
    REST_FIRST,
    REST_LAST
} RestPlace;

/* Beside an only child the row of small children comes first, as a twig, so that the path goes on
 * unindented; and there it is left out if it rounds to nothing. */
static RestPlace rest_place(const Writer *writer, const Level *level)
{
    if (writer->page->json || writer->page->analysis->diff || level->shown == level->children.count)
        return REST_NOWHERE;
    if (level->shown != 1)
        return REST_LAST;
    if (amount_percent(level->rest, whole_under(writer, level->node)) < 0.05)
        return REST_NOWHERE;
    return level->node ? REST_FIRST : REST_LAST;
}

static void write_row(Writer *writer, const Level *level, NodeId id)
{
    const Page *page = writer->page;
    const Node *node = &writer->tree->nodes.items[id];
    const Label *label = tree_label(writer->tree, id);
    Values values = tree_values(writer->tree, id);
    Values wholes;
    Page under = page_under(writer, level->node, &wholes);
    columns_write(&under, writer->columns, &values, whole_under(writer, level->node));
    branches_write(&writer->branches, page->out, node->depth, level->written,
                   level->shown + (rest_place(writer, level) == REST_LAST));
    fputs(tree_name(writer->tree, id), page->out);
    if (page->analysis->diff) {
        fputc('\n', page->out);
        return;
    }
    write_marks(writer, id);
    NodePlace place = tree_source_place(writer->tree, id);
    write_place(page->out, page->analysis->profile,
                label->kind == LABEL_UNKNOWN ? 0 : label->module, place.file, place.line);
    if (map_get(&writer->notes, id))
        fprintf(page->out, "  [note %u]", map_get(&writer->notes, id));
    if (!writer->tree->inverted && id == page->request->cursor)
        fputs("  [bookmark]", page->out);
    fputc('\n', page->out);
}

static void write_rest(Writer *writer, const Level *level, RestPlace place)
{
    const Page *page = writer->page;
    columns_write_rest(page, writer->columns, PART_TOTAL, level->rest,
                       whole_under(writer, level->node));
    branches_write(&writer->branches, page->out, writer->tree->nodes.items[level->node].depth + 1,
                   place == REST_LAST, 2);
    write_remainder(page, level->children.count - level->shown, writer->least);
}

static void json_rest(const Writer *writer, const Level *level)
{
    const Page *page = writer->page;
    json_unsigned(page->json, "omitted_rows", level->children.count - level->shown);
    json_amount(page->json, "omitted", &page->analysis->selection, level->rest,
                whole_under(writer, level->node));
}

static void json_marks(Json *json, const Node *node)
{
    json_bool(json, "inlined", node->marks & MARK_INLINED);
    json_bool(json, "inferred", node->marks & MARK_INFERRED);
    json_bool(json, "recursive", node->marks & MARK_RECURSIVE);
    json_bool(json, "suspicious", node->marks & MARK_SUSPICIOUS);
    json_unsigned(json, "recursion_depth", node->recursion_depth);
    json_unsigned(json, "hidden_frames", node->hidden);
    json_open_array(json, "verdicts");
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (node->verdicts >> verdict & 1)
            json_string(json, NULL, verdict_name(verdict));
    json_close_array(json);
}

static void json_row(const Writer *writer, const Level *parent, const Level *level)
{
    static const char *const kinds[] = {"root", "group", "function", "unknown", "marker"};
    const Page *page = writer->page;
    const Node *node = &writer->tree->nodes.items[level->node];
    const Label *label = tree_label(writer->tree, level->node);
    Json *json = page->json;
    json_open_object(json, NULL);
    json_unsigned(json, "id", level->row);
    if (parent->node)
        json_unsigned(json, "parent", parent->row);
    else
        json_string(json, "parent", NULL);
    json_unsigned(json, "depth", node->depth - 1);
    Values values = tree_values(writer->tree, level->node);
    Amount whole = whole_under(writer, parent->node);
    if (page->analysis->diff) {
        json_string(json, "name", tree_name(writer->tree, level->node));
        json_values(page, "self", &values, PART_SELF, whole);
        json_values(page, "total", &values, PART_TOTAL, whole);
        json_close_object(json);
        return;
    }
    json_label(json, page->analysis, node->label);
    json_string(json, "kind", kinds[label->kind]);
    NodePlace place = tree_source_place(writer->tree, level->node);
    json_place(json, page->analysis->profile, label->module, place.file, place.line);
    Values wholes;
    Page under = page_under(writer, parent->node, &wholes);
    json_values(&under, "total", &values, PART_TOTAL, whole);
    json_values(page, "self", &values, PART_SELF, whole);
    json_rest(writer, level);
    json_marks(json, node);
    json_close_object(json);
}

static void write_rows(Writer *writer, Level top)
{
    AUTO_VEC VEC(Level) levels = {0};
    vec_push(&levels, top);
    for (size_t row = 0; levels.count;) {
        Level *level = &vec_last(&levels);
        RestPlace place = rest_place(writer, level);
        if (place != REST_NOWHERE && level->written == (place == REST_FIRST ? 0 : level->shown))
            write_rest(writer, level, place);
        if (level->written == level->shown) {
            levels.count--;
            continue;
        }
        while (!is_shown(writer, level->children.items[level->next]))
            level->next++;
        NodeId node = level->children.items[level->next++];
        Level below = level_of(writer, node, row++);
        if (writer->page->json)
            json_row(writer, level, &below);
        else
            write_row(writer, level, node);
        level->written++;
        vec_push(&levels, below);
    }
}

Error *write_tree_view(const Page *page)
{
    const Analysis *analysis = page->analysis;
    bool inverted = page->request->view == REPORT_CALLERS;
    Tree *tree = inverted ? tree_invert(analysis, page->request->function) : analysis->tree;
    Writer writer = {.page = page, .tree = tree};
    writer.columns = columns_choose(page, inverted ? callers_columns : tree_columns, PART_TOTAL);
    writer.least = weight_at_percent(tree->nodes.items[0].total, page->request->min_percent);
    Level top = level_of(&writer, 0, 0);
    if (page->json) {
        if (!analysis->diff)
            json_rest(&writer, &top);
        json_open_array(page->json, "nodes");
        write_rows(&writer, top);
        json_close_array(page->json);
    } else {
        for (Id id = 1; !inverted && !analysis->diff && id < analysis->profile->notes.count; id++)
            map_get_or_put(&writer.notes,
                           analysis_find_path(analysis, analysis->profile->notes.items[id].path),
                           id);
        columns_write_heading(page, writer.columns,
                              inverted ? "Function, then its callers" : "Function");
        write_rows(&writer, top);
    }
    map_free(&writer.notes);
    branches_free(&writer.branches);
    if (inverted)
        tree_free(tree);
    return NULL;
}
