/* Checks every recorded caller-callee edge against the machine code. */
#pragma once

#include "base/progress.h"
#include "profile/build/builder.h"
#include "symbols/binary.h"

/* Sets each stack's edge, replaces the profile's edges and inferred rows, and warns of truncated
 * stacks in place of any such earlier warning. The profile's locations must have their frames and
 * its totals must be complete. `binaries` is indexed by module id, with NULL where there is none.
 * The result does not depend on `jobs`. `progress` may be NULL. */
MUST_USE Error *verify_profile(ProfileBuilder *builder, Binary *const *binaries,
                               LocationNamer namer, unsigned jobs, const Progress *progress);

/* The same in steps, for a profile that gains rows between them. */
typedef struct Verifier Verifier;

Verifier *verifier_new(ProfileBuilder *builder, unsigned jobs);

/* Judges the stacks that are new, or newly sampled. A new module can change where any call leads,
 * so then all are judged again. */
MUST_USE Error *verifier_update(Verifier *verifier, Binary *const *binaries, LocationNamer namer);

/* Accepts NULL. */
void verifier_free(Verifier *verifier);

/* The last part of verify_profile, after which no update may follow: give it a copy. */
void verify_conclude(Profile *profile);
