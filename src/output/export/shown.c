#include "output/export/shown.h"

#include "analysis/select/tag_query.h"
#include "base/memory.h"

ShownLabels shown_labels_new(Tree *tree)
{
    tree_complete(tree);
    ShownLabels shown = {.numbers = NEW_ARRAY(uint32_t, tree->analysis->labels.count)};
    EACH_ID (node, &tree->nodes) {
        LabelId label = tree->nodes.items[node].label;
        if (shown.numbers[label])
            continue;
        vec_push(&shown.labels, label);
        shown.numbers[label] = (uint32_t)shown.labels.count;
    }
    return shown;
}

void shown_labels_free(ShownLabels *shown)
{
    vec_free(&shown->labels);
    free(shown->numbers);
}

bool shown_is_thread_group(const Analysis *analysis, const Link *link)
{
    const char *key = analysis->shape.group_by;
    /* A folded library's row is a group too, but ranks later. */
    return analysis->labels.items[link->label].kind == LABEL_GROUP && link->rank == 1 &&
           !(key && tag_key_find(analysis->profile, analysis->selection.event, key));
}
