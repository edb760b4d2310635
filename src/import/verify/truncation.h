/* The warning about stacks that end before their thread's entry point. */
#pragma once

#include "profile/profile.h"

/* Replaces any earlier such warning. The stacks must have their edges. */
void truncation_warn(Profile *profile);
