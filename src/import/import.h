/* Any input, told by its content, to a database. */
#pragma once

#include "base/os/staged_file.h"
#include "import/options.h"
#include "profile/profile.h"

typedef struct {
    const char *input; /* "-" for standard input */
    const char *output;
    Replacement replacement;
    const ImportOptions *options;
    const Progress *progress; /* may be NULL */
    /* If not NULL, an input that holds a database is loaded into this, and nothing is written. */
    Profile **database;
} ImportJob;

/* Fills a new profile and writes it. On failure nothing at the output has changed. */
MUST_USE Error *import_run(const ImportJob *job, Profile *profile);

/* Loads a database that is packed or piped, from a temporary copy. Gives NULL for other input. */
MUST_USE Error *import_load_database(const char *input, Profile **database);
