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

typedef struct Folder Folder;

Folder *folder_new(Analysis *analysis);

/* Accepts NULL. */
void folder_free(Folder *folder);

/* Whether a link stays whatever it calls, and says all that folding its callees needs to know.
 * Where the shape keeps a function, none does. */
bool fold_leaves_alone(const Analysis *analysis, const Link *link);

/* Replaces the links from `first` on, which are all below `top`: a group, the root, or a link that
 * is left alone. */
void fold_links(Folder *folder, LinkId top, LinkId first);

/* The new link for samples that ended in one of those. It may add links. */
LinkId fold_end(Folder *folder, LinkId id);
