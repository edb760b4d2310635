/* The totals that a view shows, by group and then in the depth-first order of their stacks. Those
 * below a stack are one range of the list, whose sum is known without a look at their frames. */
#pragma once

#include "analysis/tree/analysis.h"
#include "analysis/tree/pieces.h"

/* Fills `ends` and `total_places`. Returns, by the label of a group, where its ends stop; the
 * caller frees. */
uint32_t *ends_list(Analysis *analysis, const Pieces *pieces);
