/* Finding places in a tree, for the views that show one. */
#pragma once

#include "ui/browser/browser.h"

const char *hierarchy_name(Tree *tree, NodeId node);

/* What a child of `parent` is a percentage of, when zoomed in on `top`. */
Amount hierarchy_whole(Tree *tree, const Browser *browser, NodeId top, NodeId parent);

/* Whether `node` is `top` or below it. */
bool hierarchy_contains(Tree *tree, NodeId top, NodeId node);

/* The node that stands for everything: the root, or its only child. */
NodeId hierarchy_first(Tree *tree);

/* The end of the hot path; in a diff, of the path of real change. */
NodeId hierarchy_hot_path(Tree *tree, NodeId from);

/* These take a top-down tree. */

/* Where to open: the user's own hot code. */
NodeId hierarchy_opening(Tree *tree);

/* The node that best shows a subject. That is `present` if it is the same function, or if nothing
 * does. */
NodeId hierarchy_find(Tree *tree, const Subject *subject, NodeId present);

/* A match of the browser's search at or below `top`, or 0. The best is the heaviest. */
NodeId hierarchy_seek(Tree *tree, const Browser *browser, NodeId top, NodeId from, Seek seek);
