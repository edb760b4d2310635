/* Warnings about the modules that matter to a profile and lack symbols or debug info. */
#pragma once

#include "profile/profile.h"

/* Replaces any that an earlier call gave. */
void module_warnings_add(Profile *profile);
