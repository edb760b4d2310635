/* Folds library frames away, so that what remains reads in the user's terms. Of each unbroken run
 * of them there stays
 *
 *   - the first, if the user's code called it;
 *   - nothing, if it only leads from the start of a thread to the user's code;
 *   - a row for its library with that library's innermost frame, if it is the whole stack.
 *
 * A function that the shape keeps breaks a run, as the user's own do. So does what its machine
 * code calls, which its annotation names. */
#pragma once

#include "analysis/tree/analysis.h"

/* Replaces the links, and moves the ends to the new ones. */
void links_fold(Analysis *analysis);
