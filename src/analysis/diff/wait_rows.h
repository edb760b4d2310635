/* Rows for the waits of wall time. All waits end in the scheduler, so its functions would take the
 * whole of their change, and one wait that grew would hide behind another that shrank. */
#pragma once

#include "profile/profile.h"

/* Ends the stack of each wait with a marker for its cause and the user's nearest function, such as
 * "[sleep in flush]". Call it once, when keys are shared and before any analysis. */
void wait_rows_add(Profile *profile);
