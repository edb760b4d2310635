/* A comparison of two profiles. */
#include "base/memory.h"
#include "report/markdown.h"
#include "report/page.h"

typedef struct {
    const Diff *diff;
    const ReportRequest *request;
    double fail_above;
    FILE *out;
    Json *json;
} Writer;

/* A tree row whose children are being written. */
typedef struct {
    Children children;
    size_t next, shown, written;
    size_t row; /* its index among the JSON nodes */
} Level;

static bool is_worth_showing(const Writer *writer, const Change *change)
{
    double least = writer->request->min_percent;
    return amount_percent(change->old, writer->diff->old->selection.sum) >= least ||
           amount_percent(change->new, writer->diff->new->selection.sum) >= least ||
           (writer->fail_above >= 0 && change_exceeds(change, writer->fail_above));
}

static NumberText side_text(const Diff *diff, const Analysis *side, Amount amount)
{
    if (!amount.samples)
        return (NumberText){"-"};
    return diff->basis == DIFF_BY_SHARE ? percent_text(amount, side->selection.sum)
                                        : selection_weight_text(&side->selection, amount.weight);
}

static void write_change(const Writer *writer, const Change *change)
{
    const Diff *diff = writer->diff;
    fprintf(writer->out, "%+7.2f%% %-5s %13s %13s  ", change->percent,
            change->significant ? "" : "noise", side_text(diff, diff->old, change->old).text,
            side_text(diff, diff->new, change->new).text);
}

static void json_change(const Writer *writer, const char *key, const Change *change)
{
    Json *json = writer->json;
    const Selection *old = &writer->diff->old->selection, *new = &writer->diff->new->selection;
    json_open_object(json, key);
    json_amount(json, "old", old, change->old, old->sum);
    json_amount(json, "new", new, change->new, new->sum);
    json_real(json, "change", change->percent);
    json_real(json, "noise", change->noise);
    json_bool(json, "significant", change->significant);
    json_close_object(json);
}

static void json_row_members(const Writer *writer, const DiffRow *row)
{
    json_string(writer->json, "name", row->name);
    json_change(writer, "self", &row->self);
    json_change(writer, "total", &row->total);
}

static void write_functions(const Writer *writer)
{
    size_t left_out = 0;
    VEC_EACH (row, &writer->diff->functions) {
        if (!is_worth_showing(writer, &row->self)) {
            left_out++;
        } else if (writer->json) {
            json_open_object(writer->json, NULL);
            json_row_members(writer, row);
            json_close_object(writer->json);
        } else {
            write_change(writer, &row->self);
            fprintf(writer->out, "%s\n", row->name);
        }
    }
    if (left_out && !writer->json)
        fprintf(writer->out, "%44s(%s more below %g%%)\n", "", text_count(left_out).text,
                writer->request->min_percent);
}

static Level level_of(const Writer *writer, NodeId node, size_t row)
{
    Level level = {.children = diff_children(writer->diff, node), .row = row};
    for (size_t at = 0; at < level.children.count; at++)
        level.shown +=
            is_worth_showing(writer, &writer->diff->nodes.items[level.children.items[at]].total);
    return level;
}

static void json_node(const Writer *writer, const DiffRow *node, size_t row, size_t parent_row)
{
    json_open_object(writer->json, NULL);
    json_unsigned(writer->json, "id", row);
    if (node->parent)
        json_unsigned(writer->json, "parent", parent_row);
    else
        json_string(writer->json, "parent", NULL);
    json_unsigned(writer->json, "depth", node->depth - 1);
    json_row_members(writer, node);
    json_close_object(writer->json);
}

static void write_nodes(const Writer *writer)
{
    SCOPED(branches_free) Branches branches = {0};
    AUTO_VEC VEC(Level) levels = {0};
    vec_push(&levels, level_of(writer, 0, 0));
    for (size_t row = 0; levels.count;) {
        Level *level = &vec_last(&levels);
        if (level->written == level->shown) {
            levels.count--;
            continue;
        }
        NodeId id = level->children.items[level->next++];
        const DiffRow *node = &writer->diff->nodes.items[id];
        if (!is_worth_showing(writer, &node->total))
            continue;
        if (writer->json) {
            json_node(writer, node, row, level->row);
        } else {
            write_change(writer, &node->total);
            branches_write(&branches, writer->out, node->depth, level->written, level->shown);
            fprintf(writer->out, "%s\n", node->name);
        }
        level->written++;
        vec_push(&levels, level_of(writer, id, row++));
    }
}

static void write_side(FILE *out, const char *prefix, const Analysis *side)
{
    AUTO_BUFFER Buffer lines = {0};
    describe_selection(side, &lines);
    buffer_add_char(&lines, '\n');
    analysis_caveats(side, &lines);
    write_prefixed(out, prefix, buffer_text(&lines));
}

static void write_text(const Writer *writer)
{
    const Diff *diff = writer->diff;
    bool is_tree = writer->request->view == REPORT_TREE;
    write_side(writer->out, "# old: ", diff->old);
    write_side(writer->out, "# new: ", diff->new);
    AUTO_BUFFER Buffer caveats = {0};
    diff_caveats(diff, &caveats);
    write_prefixed(writer->out, "# warning: ", buffer_text(&caveats));
    fprintf(writer->out, "# total: %+.2f%%, %s sampling noise of %.2f%%\n", diff->total.percent,
            diff->total.significant ? "beyond" : "within", diff->total.noise);
    fprintf(writer->out, "# changes in %s, %s\n", is_tree ? "total" : "self",
            diff->basis == DIFF_BY_SHARE ? "in points of share"
                                         : "as a percentage of the old total");
    fprintf(writer->out, "%8s %-5s %13s %13s  Function\n", "Change", "", "Old", "New");
    (is_tree ? write_nodes : write_functions)(writer);
}

static void json_side(Json *json, const char *key, const Analysis *side)
{
    json_open_object(json, key);
    json_selection(json, side);
    json_close_object(json);
}

static void write_json(Writer writer)
{
    Json json = {.out = writer.out};
    bool is_tree = writer.request->view == REPORT_TREE;
    writer.json = &json;
    json_open_object(&json, NULL);
    json_string(&json, "view", report_view_name(writer.request->view));
    json_string(&json, "command", writer.request->command);
    json_string(&json, "by", writer.diff->basis == DIFF_BY_SHARE ? "share" : "weight");
    json_side(&json, "old", writer.diff->old);
    json_side(&json, "new", writer.diff->new);
    AUTO_BUFFER Buffer caveats = {0};
    diff_caveats(writer.diff, &caveats);
    json_lines(&json, "caveats", buffer_text(&caveats));
    json_change(&writer, "total", &writer.diff->total);
    json_bool(&json, "failed",
              writer.fail_above >= 0 && diff_exceeds(writer.diff, writer.fail_above));
    json_open_array(&json, is_tree ? "nodes" : "rows");
    (is_tree ? write_nodes : write_functions)(&writer);
    json_close_array(&json);
    json_close_object(&json);
}

void report_write_diff(const Diff *diff, const ReportRequest *request, double fail_above, FILE *out)
{
    Writer writer = {diff, request, fail_above, out, NULL};
    if (request->format == FORMAT_JSON) {
        write_json(writer);
    } else if (request->format == FORMAT_TEXT) {
        write_text(&writer);
    } else {
        Capture capture;
        capture_start(&capture);
        writer.out = capture.stream;
        write_text(&writer);
        AUTO_FREE char *body = capture_end(&capture);
        fputs("### Comparison\n", out);
        markdown_block(out, "text", body);
        markdown_command(out, request->command);
    }
}
