/* The order of stacks changes no result, but it decides how fast a profile opens. */
#pragma once

#include "profile/profile.h"

/* Renumbers the stacks depth first, so that a pass in id order finds each parent in the cache.
 * A ProfileBuilder of the profile can add no stack or total afterwards. */
void profile_order_stacks(Profile *profile);
