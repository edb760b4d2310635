#include "output/export/shown.h"

#include "base/memory.h"

ShownLabels shown_labels_new(const Tree *tree)
{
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
