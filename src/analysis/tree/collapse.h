/* Finds the links that collapsing recursion merges with one of their callers. */
#pragma once

#include "analysis/tree/analysis.h"

/* Fills `collapsed_to` and `nestings`. */
void links_collapse(Analysis *analysis);
