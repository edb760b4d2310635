/* What a database was made from, kept in its `meta` table: enough to tell whether importing again
 * would give anything new. "-" stands for standard input. */
#pragma once

#include "import/options.h"
#include "profile/profile.h"

/* Call it before reading, so that an input that changes meanwhile does not pass for imported. */
void provenance_note_input(Profile *profile, const char *input, const ImportOptions *options);

void provenance_note_missing_files(Profile *profile, BinaryFinder *finder);

/* Whether the database was imported from this path, whatever the path held then. */
bool provenance_is_of(const Profile *database, const char *input);

/* Whether input, options and importer are the same, and no missing file has appeared. */
bool provenance_is_current(const Profile *database, const char *input,
                           const ImportOptions *options);

/* A path that is the same from every directory. The caller frees it. */
char *absolute_path(const char *path);
