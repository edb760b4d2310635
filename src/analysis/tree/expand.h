/* Turns the selected stacks into links. Each distinct stack of each group is expanded once, from
 * its parent's result, and each location's inline chain is worked out once. */
#pragma once

#include "analysis/tree/analysis.h"

/* Fills `links`, `ends` and `leaves`, folded and pruned. */
MUST_USE Error *links_expand(Analysis *analysis, const Progress *progress);
