/* Reads a database, which may be damaged or hostile. */
#pragma once

#include "profile/profile.h"

/* Whether the file starts like an SQLite database, ours or not. Reads 16 bytes. */
bool database_is_sqlite(const char *path);

/* Loads and validates all but the samples and annotations, which profile->store reads on demand.
 * Calls on the store may come from any thread, one at a time. The caller frees the profile. */
MUST_USE Error *database_load(const char *path, Profile **profile);

/* Loads only `meta`, `recordings`, `notes` and `bookmarks`, to decide whether a file may be reused
 * or replaced. Fails if it is not a stackview database that this version can read. */
MUST_USE Error *database_peek(const char *path, Profile **profile);

/* Gives a profile that was just written to `path` its store, in place of loading it again. */
MUST_USE Error *database_attach(const char *path, Profile *profile);

/* The same for a temporary file, which this unlinks. */
MUST_USE Error *database_attach_temporary(const char *path, Profile *profile);
