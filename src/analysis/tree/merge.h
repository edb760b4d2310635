/* Merges links into the nodes of the top-down tree, a node at a time and depth first, so that it
 * needs no hash table and stays within one subtree's memory. */
#pragma once

#include "analysis/tree/analysis.h"

/* Makes `tree`, and sets each link's node. */
void links_merge(Analysis *analysis);
