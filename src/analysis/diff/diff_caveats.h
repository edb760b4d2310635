/* Differences in how two profiles were made, which would pass for changes in the program. */
#pragma once

#include "analysis/tree/analysis.h"

/* Appends a line for each. */
void diff_caveats(const Diff *diff, Buffer *out);
