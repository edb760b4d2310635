/* The passes that rearrange links: pruning, and collapsing recursion. */
#pragma once

#include "analysis/tree/analysis.h"

/* Removes the links that no sample reaches. */
void links_prune(Analysis *analysis);

/* Fills `collapsed_to` and `nestings`. */
void links_collapse(Analysis *analysis);
