/* The call tree and the callers tree. */
#include "analysis/finding.h"
#include "analysis/place.h"
#include "base/memory.h"
#include "report/page.h"

typedef struct {
    const Page *page;
    Tree *tree;
    uint64_t least;
    Branches branches;
    Map notes; /* by node: the first note on it */
} Writer;

/* A node whose children are being written. */
typedef struct {
    NodeId node;
    Cut cut;
    size_t next;
    size_t row; /* the node's index among the JSON nodes */
} Level;

static Amount whole_under(const Writer *writer, NodeId parent)
{
    const Page *page = writer->page;
    return page->request->percent_of == PERCENT_OF_PARENT ? writer->tree->nodes.items[parent].total
                                                          : page->whole;
}

static void write_numbers(const Writer *writer, NodeId parent, Amount total, const Amount *self)
{
    const Page *page = writer->page;
    Amount whole = whole_under(writer, parent);
    fprintf(page->out, "%6s ", percent_text(total, whole).text);
    if (!writer->tree->inverted)
        fprintf(page->out, "%6s ", self ? percent_text(*self, whole).text : "");
    fprintf(page->out, "%9s  ",
            selection_samples_text(&page->analysis->selection, total.samples).text);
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
    if (writer->page->json || !level->cut.rest_count)
        return REST_NOWHERE;
    if (level->cut.shown.count != 1)
        return REST_LAST;
    if (amount_percent(level->cut.rest, whole_under(writer, level->node)) < 0.05)
        return REST_NOWHERE;
    return level->node ? REST_FIRST : REST_LAST;
}

static void write_row(Writer *writer, const Level *level, NodeId id)
{
    const Page *page = writer->page;
    const Node *node = &writer->tree->nodes.items[id];
    const Label *label = tree_label(writer->tree, id);
    write_numbers(writer, level->node, node->total, &node->self);
    branches_write(&writer->branches, page->out, node->depth, level->next,
                   level->cut.shown.count + (rest_place(writer, level) == REST_LAST));
    fputs(label->name, page->out);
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
    write_numbers(writer, level->node, level->cut.rest, NULL);
    branches_write(&writer->branches, page->out, writer->tree->nodes.items[level->node].depth + 1,
                   place == REST_LAST, 2);
    write_remainder(page, level->cut.rest_count, writer->least);
}

static void json_rest(const Writer *writer, NodeId node, Cut cut)
{
    const Page *page = writer->page;
    json_unsigned(page->json, "omitted_rows", cut.rest_count);
    json_amount(page->json, "omitted", &page->analysis->selection, cut.rest,
                whole_under(writer, node));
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
    json_label(json, page->analysis, node->label);
    json_string(json, "kind", kinds[label->kind]);
    NodePlace place = tree_source_place(writer->tree, level->node);
    json_place(json, page->analysis->profile, label->module, place.file, place.line);
    Amount whole = whole_under(writer, parent->node);
    json_amount(json, "total", &page->analysis->selection, node->total, whole);
    json_amount(json, "self", &page->analysis->selection, node->self, whole);
    json_rest(writer, level->node, level->cut);
    json_marks(json, node);
    json_close_object(json);
}

static void write_rows(Writer *writer, Cut top)
{
    AUTO_VEC VEC(Level) levels = {0};
    vec_push(&levels, (Level){.cut = top});
    for (size_t row = 0; levels.count;) {
        Level *level = &vec_last(&levels);
        size_t shown = level->cut.shown.count;
        RestPlace place = rest_place(writer, level);
        if (place != REST_NOWHERE && level->next == (place == REST_FIRST ? 0 : shown))
            write_rest(writer, level, place);
        if (level->next == shown) {
            levels.count--;
            continue;
        }
        NodeId node = level->cut.shown.items[level->next];
        Level below = {node, tree_cut(writer->tree, node, writer->least), 0, row++};
        if (writer->page->json)
            json_row(writer, level, &below);
        else
            write_row(writer, level, node);
        level->next++;
        vec_push(&levels, below);
    }
}

Error *write_tree_view(const Page *page)
{
    const Analysis *analysis = page->analysis;
    bool inverted = page->request->view == REPORT_CALLERS;
    Tree *tree = inverted ? tree_invert(analysis, page->request->function) : analysis->tree;
    Writer writer = {.page = page, .tree = tree};
    writer.least = weight_at_percent(tree->nodes.items[0].total, page->request->min_percent);
    Cut top = tree_cut(tree, 0, writer.least);
    if (page->json) {
        json_rest(&writer, 0, top);
        json_open_array(page->json, "nodes");
        write_rows(&writer, top);
        json_close_array(page->json);
    } else {
        for (Id id = 1; !inverted && id < analysis->profile->notes.count; id++)
            map_get_or_put(&writer.notes,
                           analysis_find_path(analysis, analysis->profile->notes.items[id].path),
                           id);
        fputs(inverted ? " Share   Samples  Function, then its callers\n"
                       : " Total   Self   Samples  Function\n",
              page->out);
        write_rows(&writer, top);
    }
    map_free(&writer.notes);
    branches_free(&writer.branches);
    if (inverted)
        tree_free(tree);
    return NULL;
}
