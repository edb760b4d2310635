/* What an import says when it is done. */
#pragma once

#include "profile/profile.h"

/* Prints on stderr the counts, what the database contains, and the warnings. */
/* `database` is NULL if none is kept. */
void import_summary_print(const Profile *profile, const char *database, uint64_t nanoseconds);
