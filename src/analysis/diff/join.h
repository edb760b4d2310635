/* Analyses side by side, as the columns of one. A column keeps its own selection, and so its own
 * unit and its own 100%. The joined analysis holds the links of all columns under common labels,
 * so its trees and lists are made by the same code as those of one.
 *
 * The first column leads. Its links, its selection and the ids of its profile are also the joined
 * analysis's, so whatever knows nothing of columns describes that one. */
#pragma once

#include "analysis/tree/analysis.h"

/* An analysis with the lead's shape and profile, but no columns and only the root's label. The
 * caller adds labels, and may replace `profile` with one that extends it. */
Analysis *join_start(const Analysis *lead);

/* Takes over the source, the lead first. `labels` has a joined label for each of the source's.
 * The offsets are what its ids of frames and functions grow by in the joined profile. */
void join_add(Analysis *joined, Analysis *source, const LabelId *labels, Id frame_offset,
              Id function_offset);

/* Makes the tree. */
void join_finish(Analysis *joined);
