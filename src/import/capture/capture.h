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

typedef struct Capture Capture;

/* Chooses the functions, and has all but one of the jobs start on them. They do not touch the
 * profile, which may gain rows meanwhile. Locations must have their frames. `binaries` is indexed
 * by module id, with NULL for a module that has none. */
Capture *capture_begin(ProfileBuilder *builder, Binary *const *binaries,
                       const CaptureOptions *options, unsigned jobs);

/* Helps with what is left of that work, and waits for it. `progress` may be NULL. */
MUST_USE Error *capture_join(Capture *capture, const Progress *progress);

/* After that, fills profile->annotations and warns of changed sources. The rows of a module that
 * has a binary are replaced, so a loaded profile must have loaded its annotations; source text that
 * can no longer be found is kept. */
void capture_store(Capture *capture);

/* At any stage. Accepts NULL. */
void capture_free(Capture *capture);
