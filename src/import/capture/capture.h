/* The import pass that keeps what annotation needs: the code, lines, inline scopes and source text
 * of sampled functions, and the data types that their sampled instructions touch. */
#pragma once

#include "base/progress.h"
#include "profile/build/builder.h"
#include "symbols/binary.h"

/* All zero is the default. */
typedef struct {
    StringVec source_dirs;
    StringVec source_maps; /* each FROM=TO */
    bool no_source, no_code;
    bool all_code; /* keep every sampled function whole, however large the database gets */
} CaptureOptions;

/* Fills profile->annotations and warns of changed sources. Locations must have their frames.
 * `binaries` is indexed by module id, with NULL for a module that has none. The rows of a module
 * that has a binary are replaced, so a loaded profile must have loaded its annotations; source
 * text that can no longer be found is kept. `progress` may be NULL. */
MUST_USE Error *capture_run(ProfileBuilder *builder, Binary *const *binaries,
                            const CaptureOptions *options, unsigned jobs, const Progress *progress);
