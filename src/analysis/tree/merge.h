/* Merges links into the nodes of the top-down tree, a node at a time as it is opened. */
#pragma once

#include "analysis/tree/tree.h"

/* Makes `tree`, with only its root unless recursion is collapsed. */
void merge_start(Analysis *analysis);

/* Adds a node's children at the end of the nodes, in no order, and sets their links' nodes. */
void merge_children(Tree *tree, NodeId node);

/* What a link adds to its node's total. */
Amount merge_amount(const Analysis *analysis, LinkId link);
