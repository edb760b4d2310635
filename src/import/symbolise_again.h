/* Adds names to a profile that was imported without its binaries or their debug files. */
#pragma once

#include "import/options.h"
#include "profile/profile.h"

/* Looks for each module's files again, renames the modules of which more is now known, and runs
 * the import's passes. Nothing that the profile knew is given up for less. Its annotations must
 * be loaded. Rows that are no longer needed stay, so write it through a copier.
 * `improved` gets the ids of the renamed modules; if there are none, nothing has changed. */
MUST_USE Error *symbolise_again(Profile *profile, const ImportOptions *options,
                                const Progress *progress, U32Vec *improved);
