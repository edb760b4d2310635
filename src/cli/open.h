/* From a FILE argument to a loaded profile, importing it first if it is a recording. */
#pragma once

#include "cli/import_options.h"
#include "profile/profile.h"

/* Loads `path`: a database, a recording, or "-" for standard input. NULL stands for perf.db or
 * perf.data, whichever is newer. A recording is imported to its usual database, or that is reused;
 * a pipe gets a temporary one. Progress and the summary go to stderr. The command must have the
 * group `import_options`. The caller frees the profile. */
MUST_USE Error *open_profile(const Arguments *arguments, const char *path, Profile **profile);

/* Loads a database, which may be packed or piped, for a command that only reads it. */
MUST_USE Error *open_database(const char *path, Profile **profile);

/* Imports `input` to `output`, or to its usual database if that is NULL, with progress and the
 * summary on stderr. An existing file is replaced only if it was made from the same path and holds
 * no notes, or with options->force. `profile` may be NULL; else it points to NULL, the input may
 * hold a database instead, and the caller frees the result. */
MUST_USE Error *import_to_database(const char *input, const char *output,
                                   const ImportOptions *options, Profile **profile);

/* The same, but a database that was made from another path is replaced too. */
MUST_USE Error *import_over_any(const char *input, const char *output,
                                const ImportOptions *options);
