/* Numbers the labels that a tree uses, so that an export holds no name that was filtered out. */
#pragma once

#include "analysis/tree/tree.h"

typedef struct {
    U32Vec labels;     /* in order of first use; the root's is not among them */
    uint32_t *numbers; /* by label id: its index in `labels`, plus 1 */
} ShownLabels;

ShownLabels shown_labels_new(Tree *tree);
void shown_labels_free(ShownLabels *shown);

/* Whether it is a top row of --group, which a format that has threads can do without. */
bool shown_is_thread_group(const Analysis *analysis, const Link *link);
