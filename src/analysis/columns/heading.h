/* Short headings for the columns of a column set. */
#pragma once

#include "analysis/tree/analysis.h"

/* At most `width` cells, from 4 to 24: "cach-mis" for "cpu/cache-misses/u". Headings that would
 * be the same end in their positions. */
NumberText heading_of_column(const Analysis *analysis, size_t column, size_t width);
