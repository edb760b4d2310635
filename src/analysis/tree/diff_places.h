/* Where a diff's frames are: one numbering of modules, files and lines for both of its sides. */
#pragma once

#include "analysis/tree/label.h"

/* The new profile, with the old one's functions and frames after its own. A module or file of the
 * old one becomes its counterpart, and a line moves with the start of its function. `labels` is by
 * function of the result: what pairs them, each below `label_count`. The result borrows all else
 * from the two, and is freed by diff_places_free, which accepts NULL. */
Profile *diff_places_new(const Profile *old, const Profile *new, const LabelId *labels,
                         size_t label_count);
void diff_places_free(Profile *places);
