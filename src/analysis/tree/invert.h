/* The callers tree. Written out it is quadratic in the depth of stacks, so a node only holds a
 * range of walks up the links, which move one step and are dealt to its children when it opens. */
#pragma once

#include "analysis/tree/tree.h"

/* Gives a new inverted tree its root. See tree_invert for `label`. */
void invert_start(Tree *tree, LabelId label);

/* Adds a node's children at the end of the nodes, in no order. */
void invert_expand(Tree *tree, NodeId node);
