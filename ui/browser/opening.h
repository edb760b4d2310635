/* The tree as it first appears: from the root, opened along its heaviest paths as far as the screen
 * holds. */
#pragma once

#include "ui/browser/outline.h"

/* Starts the outline afresh for a window of this height, with the cursor on the user's hot code. */
void opening_fit(Outline *outline, const Browser *browser, int height);
