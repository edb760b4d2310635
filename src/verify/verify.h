/* Checks every recorded caller-callee edge against the machine code. */
#pragma once

#include "base/progress.h"
#include "binary/binary.h"
#include "profile/builder.h"

/* Sets each stack's edge, replaces the profile's edges and inferred rows, and warns of truncated
 * stacks in place of any such earlier warning. The profile's locations must have their frames and
 * its totals must be complete. `binaries` is indexed by module id, with NULL where there is none.
 * The result does not depend on `jobs`. `progress` may be NULL. */
MUST_USE Error *verify_profile(ProfileBuilder *builder, Binary *const *binaries,
                               LocationNamer namer, unsigned jobs, const Progress *progress);
