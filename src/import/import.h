/* Any input, told by its content, to a database. */
#pragma once

#include "base/staged_file.h"
#include "import/options.h"
#include "profile/profile.h"

typedef struct {
    const char *input; /* "-" for standard input */
    const char *output;
    Replacement replacement;
    const ImportOptions *options;
    const Progress *progress; /* may be NULL */
} ImportJob;

/* Fills a new profile and writes it. On failure nothing at the output has changed. */
MUST_USE Error *import_run(const ImportJob *job, Profile *profile);
