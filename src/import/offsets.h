/* Names the code of an input that gives only offsets into its binaries. */
#pragma once

#include "import/options.h"
#include "profile/build/builder.h"
#include "symbols/finder.h"

/* Looks for each module that has ADDRESSING_OFFSET by its build ID, and runs the import's passes.
 */
MUST_USE Error *offsets_name(ProfileBuilder *builder, BinaryFinder *finder,
                             const ImportOptions *options, const Progress *progress);
