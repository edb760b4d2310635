/* The checks after which code may index a profile's tables without looking. */
#pragma once

#include "profile/table.h"

MUST_USE Error *impossible_cell(const Table *table, uint64_t id, const char *column);

/* References, enumerations and runs, by their descriptions: of some rows, and of whole tables. */
MUST_USE Error *validate_rows(const Profile *profile, const Table *table, const void *rows,
                              size_t count, uint64_t first_id);
MUST_USE Error *validate_tables(const Profile *profile, const Table *const *tables);

/* The same for all tables, and then: inline chains and stacks, recorded or repaired, are within
 * the limits; no event's scale is 0; and the sums of all samples, and of each event's weights, are
 * at most INT64_MAX. */
MUST_USE Error *profile_validate(const Profile *profile);

/* The frames that all stack rows add to their parents, with inline chains and repairs. */
uint64_t profile_frame_count(const Profile *profile);
