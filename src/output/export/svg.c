/* The flame graph is drawn twice: here, for viewers that run no scripts, and by flame.js from the
 * whole tree, so that zooming finds frames that were too narrow to draw. */
#include "output/export/export.h"

#include "base/json.h"
#include "base/memory.h"
#include "names/fit.h"
#include "output/export/flame.h"
#include "output/export/shown.h"
#include "output/export/title.h"
#include "profile/wall.h"

#include <string.h>

enum {
    WIDTH = 1200,
    MARGIN = 10,
    TOP = 78,
    ROW = 17,
    CHARACTER = 7,
    PADDING = 3
};

static const double NARROWEST_BOX = 0.5;

static void write_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(out, "&#%d;", *text);
        else
            putc(*text, out);
    }
}

static const char *class_of(const Label *label)
{
    static const char *const by_origin[ORIGIN_COUNT] = {"mine", "library", "kernel"};
    return label->kind == LABEL_FUNCTION || label->kind == LABEL_UNKNOWN ? by_origin[label->origin]
                                                                         : "other";
}

static const char *name_of(const Label *label)
{
    return label->kind == LABEL_ROOT ? "all" : label->name;
}

typedef struct {
    NodeId node;
    double x, width;
} Box;

typedef VEC(Box) Boxes;

static Boxes lay_out(Tree *tree)
{
    tree_complete(tree);
    Boxes boxes = {0};
    double pixels = (WIDTH - 2 * MARGIN) / (double)MAX(tree->nodes.items[0].total.weight, 1);
    vec_push(&boxes, (Box){0, MARGIN, WIDTH - 2 * MARGIN});
    for (size_t at = 0; at < boxes.count; at++) {
        Children children = tree_children(tree, boxes.items[at].node);
        double x = boxes.items[at].x;
        for (size_t child = 0; child < children.count; child++) {
            NodeId node = children.items[child];
            double width = (double)tree->nodes.items[node].total.weight * pixels;
            if (width < NARROWEST_BOX)
                break;
            vec_push(&boxes, (Box){node, x, width});
            x += width;
        }
    }
    return boxes;
}

/* The spans of wall time differ in length, so their number says little. */
static void write_amount(FILE *out, const Analysis *analysis, Amount amount)
{
    const Selection *selection = &analysis->selection;
    const Event *event = &analysis->profile->events.items[selection->event];
    if (selection->is_time && event_is_wall(event))
        fputs(selection_weight_text(selection, amount.weight).text, out);
    else
        fprintf(out, "%s %ss", selection_samples_text(selection, amount.samples).text,
                event_sample_noun(event));
}

static void write_box(FILE *out, const Tree *tree, const Box *box)
{
    const Node *node = &tree->nodes.items[box->node];
    const Selection *selection = &tree->analysis->selection;
    const Label *label = tree_label(tree, box->node);
    const char *marks = marks_text(node->marks);
    unsigned y = TOP + node->depth * ROW;
    fprintf(out, "<g class=\"%s%s\"><title>", class_of(label),
            node->marks & MARK_INFERRED ? " inferred" : "");
    write_escaped(out, name_of(label));
    fprintf(out, "%s%s (", *marks ? " " : "", marks);
    write_amount(out, tree->analysis, node->total);
    fprintf(out, ", %.2f%%)</title>", amount_percent(node->total, selection->sum));
    fprintf(out, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"/>", box->x, y, box->width,
            ROW - 1);
    double cells = (box->width - 2 * PADDING) / CHARACTER;
    if (cells >= 3) {
        AUTO_BUFFER Buffer text = {0};
        names_fit(&text, name_of(label), (size_t)cells, "…");
        fprintf(out, "<text x=\"%.1f\" y=\"%u\">", box->x + PADDING, y + ROW - 5);
        write_escaped(out, buffer_text(&text));
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_label(Json *json, const Profile *profile, const Label *label)
{
    const Function *function = &profile->functions.items[label->function];
    const char *file = path_base_name(profile->files.items[function->file].path);
    AUTO_FREE char *place =
        function->line ? string_format("%s:%u", file, function->line)
                       : string_copy(path_base_name(profile->modules.items[label->module].path));
    json_open_array(json, NULL);
    json_string(json, NULL, name_of(label));
    json_string(json, NULL, class_of(label));
    json_string(json, NULL, place);
    json_close_array(json);
}

/* Nodes come in reading order, five numbers each: depth, label, marks, weight and samples. */
static void write_nodes(Json *json, Tree *tree, const ShownLabels *shown)
{
    Interner marks = {0};
    json_open_array(json, "nodes");
    NodeId id = 0;
    do {
        const Node *node = &tree->nodes.items[id];
        json_unsigned(json, NULL, node->depth);
        json_unsigned(json, NULL, shown->numbers[node->label]);
        json_unsigned(json, NULL, interner_add_string(&marks, marks_text(node->marks), NULL) - 1);
        json_unsigned(json, NULL, node->total.weight);
        json_unsigned(json, NULL, node->total.samples);
    } while ((id = tree_next(tree, id, 0, true)));
    json_close_array(json);
    json_open_array(json, "marks");
    VEC_EACH (text, &marks.keys)
        json_string(json, NULL, text->bytes);
    json_close_array(json);
    interner_free(&marks);
}

static void write_data(FILE *out, const Analysis *analysis)
{
    SCOPED(shown_labels_free) ShownLabels shown = shown_labels_new(analysis->tree);
    AUTO_FREE char *text = NULL;
    size_t size;
    Json json = {.out = open_memstream(&text, &size)};
    if (!json.out)
        memory_exhausted();
    json_open_object(&json, NULL);
    json_unsigned(&json, "whole", analysis->selection.sum.weight);
    json_unsigned(&json, "scale", analysis->selection.scale);
    json_open_array(&json, "labels");
    write_label(&json, analysis->profile, &analysis->labels.items[0]);
    VEC_EACH (label, &shown.labels)
        write_label(&json, analysis->profile, &analysis->labels.items[*label]);
    json_close_array(&json);
    write_nodes(&json, analysis->tree, &shown);
    json_close_object(&json);
    if (fclose(json.out) != 0)
        memory_exhausted();
    fputs("<metadata id=\"data\">", out);
    write_escaped(out, text);
    fputs("</metadata>\n", out);
}

static void write_heading(FILE *out, const Analysis *analysis)
{
    AUTO_FREE char *title = export_title(analysis);
    AUTO_BUFFER Buffer caveats = {0};
    analysis_caveats(analysis, &caveats);
    fprintf(out, "<text id=\"title\" x=\"%d\" y=\"22\">", MARGIN);
    write_escaped(out, title);
    fputs(" · ", out);
    write_amount(out, analysis, analysis->tree->nodes.items[0].total);
    fputs("</text>\n", out);
    fprintf(out,
            "<text x=\"%d\" y=\"44\"><tspan class=\"mine\">■</tspan> your code "
            "<tspan class=\"library\">■</tspan> libraries <tspan class=\"kernel\">■</tspan> kernel",
            MARGIN);
    if (caveats.length) {
        fputs(" <tspan id=\"caveats\"><title>", out);
        write_escaped(out, buffer_text(&caveats));
        fputs("</title>! point here for warnings</tspan>", out);
    }
    fprintf(out, "</text>\n<text id=\"detail\" x=\"%d\" y=\"68\"/>\n", MARGIN);
}

void export_svg(const Analysis *analysis, FILE *out)
{
    AUTO_VEC Boxes boxes = lay_out(analysis->tree);
    unsigned rows = analysis->tree->nodes.items[vec_last(&boxes).node].depth + 1;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n"
            "<style><![CDATA[\n%s]]></style>\n"
            "<rect id=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
            WIDTH, TOP + rows * ROW + MARGIN, flame_style);
    write_heading(out, analysis);
    fputs("<g id=\"frames\">\n", out);
    VEC_EACH (box, &boxes)
        write_box(out, analysis->tree, box);
    fputs("</g>\n", out);
    write_data(out, analysis);
    fprintf(out,
            "<script><![CDATA[\n\"use strict\";\n"
            "const MARGIN = %d, TOP = %d, ROW = %d, CHARACTER = %d, PADDING = %d;\n"
            "const NARROWEST_BOX = %g;\n%s]]></script>\n</svg>\n",
            MARGIN, TOP, ROW, CHARACTER, PADDING, NARROWEST_BOX, flame_script);
}
