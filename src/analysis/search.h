/* Search by shown name. */
#pragma once

#include "analysis/select/pattern.h"
#include "analysis/tree/tree.h"

typedef struct {
    bool *labels; /* by label id: whether it matches */
    size_t count; /* of matching labels that have samples */
    Amount total; /* the samples with a match anywhere on their stack, each once */
} Search;

/* The result holds only if the pattern then passes pattern_check. */
Search search_new(const Analysis *analysis, Pattern *pattern);
void search_free(Search *search);

/* The next or previous match from `node` within `top`'s subtree, in the order of the rows with
 * everything open, wrapping around. It is `node` if that is the only one, and 0 if there is none.
 */
NodeId search_step(const Search *search, Tree *tree, NodeId top, NodeId node, bool forward);
