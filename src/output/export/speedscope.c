#include "output/export/export.h"

#include "base/json.h"
#include "base/memory.h"
#include "output/export/shown.h"
#include "output/export/title.h"

static void write_frames(Json *json, const Analysis *analysis, const ShownLabels *shown)
{
    const Profile *profile = analysis->profile;
    json_open_array(json, "frames");
    VEC_EACH (id, &shown->labels) {
        const Label *label = &analysis->labels.items[*id];
        const Function *function = &profile->functions.items[label->function];
        json_open_object(json, NULL);
        json_string(json, "name", analysis_script_name(analysis, *id));
        if (function->file)
            json_string(json, "file", profile->files.items[function->file].path);
        if (function->line)
            json_unsigned(json, "line", function->line);
        json_close_object(json);
    }
    json_close_array(json);
}

/* One weighted sample for each node that has time of its own, in the tree's order. */
static void write_samples(Json *json, const Analysis *analysis, const ShownLabels *shown)
{
    Tree *tree = analysis->tree;
    AUTO_VEC U32Vec stack = {0};
    AUTO_VEC VEC(Amount) amounts = {0};
    json_open_array(json, "samples");
    for (NodeId id = tree_next(tree, 0, 0, true); id; id = tree_next(tree, id, 0, true)) {
        const Node *node = &tree->nodes.items[id];
        stack.count = MIN(stack.count, node->depth - 1);
        vec_push(&stack, shown->numbers[node->label] - 1);
        if (!node->self.samples)
            continue;
        vec_push(&amounts, node->self);
        json_open_array(json, NULL);
        VEC_EACH (frame, &stack)
            json_unsigned(json, NULL, *frame);
        json_close_array(json);
    }
    json_close_array(json);
    json_open_array(json, "weights");
    VEC_EACH (amount, &amounts)
        json_scaled(json, NULL, amount->weight, analysis->selection.scale);
    json_close_array(json);
}

void export_speedscope(const Analysis *analysis, FILE *out)
{
    AUTO_FREE char *title = export_title(analysis);
    SCOPED(shown_labels_free) ShownLabels shown = shown_labels_new(analysis->tree);
    Json json = {.out = out};
    json_open_object(&json, NULL);
    json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(&json, "exporter", "stackview@" PACKAGE_VERSION);
    json_string(&json, "name", title);
    json_open_object(&json, "shared");
    write_frames(&json, analysis, &shown);
    json_close_object(&json);
    json_open_array(&json, "profiles");
    json_open_object(&json, NULL);
    json_string(&json, "type", "sampled");
    json_string(&json, "name", title);
    const char *unit = selection_unit_name(&analysis->selection, &analysis->shape);
    json_string(&json, "unit",
                analysis->selection.is_time || strcmp(unit, "bytes") == 0 ? unit : "none");
    json_unsigned(&json, "startValue", 0);
    json_scaled(&json, "endValue", analysis->tree->nodes.items[0].total.weight,
                analysis->selection.scale);
    write_samples(&json, analysis, &shown);
    json_close_object(&json);
    json_close_array(&json);
    json_close_object(&json);
}
