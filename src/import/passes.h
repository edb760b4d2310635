/* All that needs the binaries once the stacks are known: names, verdicts and annotations. */
#pragma once

#include "import/options.h"
#include "profile/build/builder.h"

/* Names every location whose frame is 0, then checks the stacks and captures code and source.
 * `binaries` is indexed by module id, with NULL for a module that has none. */
MUST_USE Error *passes_run(ProfileBuilder *builder, Binary *const *binaries,
                           const ImportOptions *options, const Progress *progress);
