/* Merges links into the nodes of the top-down tree, a node at a time as it is opened. */
#pragma once

#include "analysis/tree/tree.h"

/* Makes `tree`, with only its root. */
void merge_start(Analysis *analysis);

/* Adds a node's children at the end of the nodes, in no order, and sets their links' nodes. */
void merge_children(Tree *tree, NodeId node);

/* Once every node is open, gives one to the links that collapsing has left without a row. */
void merge_finish(Tree *tree);

/* What a link adds to its node's total. */
Amount merge_amount(const Analysis *analysis, LinkId link);
