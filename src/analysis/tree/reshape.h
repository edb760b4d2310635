/* The passes that rearrange links: folding library frames, pruning, collapsing recursion. */
#pragma once

#include "analysis/tree/analysis.h"

/* Hangs links past the library frames above them, which it leaves for links_prune. */
void links_fold(Analysis *analysis);

/* Removes the links that no sample reaches. */
void links_prune(Analysis *analysis);

/* Fills `collapsed_to` and `nestings`. */
void links_collapse(Analysis *analysis);
