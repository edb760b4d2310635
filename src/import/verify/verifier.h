/* Checks every recorded caller-callee edge against the machine code. */
#pragma once

#include "base/progress.h"
#include "profile/build/builder.h"
#include "symbols/binary.h"

/* Sets each stack's edge, and replaces the profile's edges and inferred rows. The profile's
 * locations must have their frames. The result does not depend on `jobs`. */
typedef struct Verifier Verifier;

/* With `more_may_come`, the profile may gain rows between updates. Without, there is only one. */
Verifier *verifier_new(ProfileBuilder *builder, unsigned jobs, bool more_may_come);

/* Judges the stacks that are new, or newly sampled. A new module can change where any call leads,
 * so then all are judged again. `binaries` is indexed by module id, with NULL where there is none.
 */
MUST_USE Error *verifier_update(Verifier *verifier, Binary *const *binaries, LocationNamer namer);

/* The three steps of an update. The second uses one thread, names nothing and changes no stack's
 * location. `progress` may be NULL. */
MUST_USE Error *verifier_survey(Verifier *verifier, Binary *const *binaries, LocationNamer namer);
MUST_USE Error *verifier_judge(Verifier *verifier, const Progress *progress);
MUST_USE Error *verifier_settle(Verifier *verifier, LocationNamer namer);

/* Accepts NULL. */
void verifier_free(Verifier *verifier);

/* Warns of truncated stacks, in place of any such earlier warning. No update may follow, so if more
 * may come, give it a copy. */
void verify_conclude(Profile *profile);
