/* Events, or the recordings of a merged file, as the columns of one analysis (join.h). The column
 * that rows are sorted by leads, wherever it stands on the page. */
#pragma once

#include "analysis/tree/analysis.h"

/* As analysis_new, which ignores the shape's columns. */
MUST_USE Error *column_set_new(Profile *profile, const Shape *shape, const Analysis *previous,
                               const Progress *progress, Analysis **result);

/* Whether --columns made the analysis. There may be just one. */
static inline bool column_set_is(const Analysis *analysis)
{
    return analysis->columns.items->name;
}

/* The column at a position from the left. */
static inline size_t column_set_at(const Analysis *analysis, size_t position)
{
    size_t lead = analysis->lead_position;
    return position == lead ? 0 : position + (position < lead);
}
