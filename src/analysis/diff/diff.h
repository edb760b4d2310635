/* Two profiles as the columns of one analysis (join.h), their functions matched by key. */
#pragma once

#include "analysis/flat.h"

/* Both analyses must have one shape. On success the result has taken them over, and both variables
 * are NULL. Refuses unlike events. */
MUST_USE Error *diff_new(Analysis **old, Analysis **new, DiffBasis basis, Analysis **result);

/* Whether any function's self, or by weight the total, grew beyond both the noise and `percent`.
 * If so, `culprit` gets the function that grew most, or a row without a name for the total. */
bool diff_exceeds(const Analysis *analysis, double percent, FlatRow *culprit);
