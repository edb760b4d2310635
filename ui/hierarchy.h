/* A call tree or the tree of a diff, for the views that show either. */
#pragma once

#include "ui/browser.h"

/* One of the two is NULL. Node 0 is the root, and a parent's id is smaller than its child's. */
typedef struct {
    Tree *tree;
    const Diff *diff;
} Hierarchy;

/* The browser's top-down tree. */
Hierarchy hierarchy_of(const Browser *browser);

size_t hierarchy_size(Hierarchy hierarchy);
NodeId hierarchy_parent(Hierarchy hierarchy, NodeId node);
uint32_t hierarchy_depth(Hierarchy hierarchy, NodeId node);
Children hierarchy_children(Hierarchy hierarchy, NodeId node);
bool hierarchy_has_children(Hierarchy hierarchy, NodeId node);
size_t hierarchy_position(Hierarchy hierarchy, NodeId node);
const char *hierarchy_name(Hierarchy hierarchy, NodeId node);
Subject hierarchy_subject(Hierarchy hierarchy, NodeId node);

/* In a diff, the new side's. */
Amount hierarchy_total(Hierarchy hierarchy, NodeId node);

/* What a child of `parent` is a percentage of, when zoomed in on `top`. */
Amount hierarchy_whole(Hierarchy hierarchy, const Browser *browser, NodeId top, NodeId parent);

/* Whether `node` is `top` or below it. */
bool hierarchy_contains(Hierarchy hierarchy, NodeId top, NodeId node);

/* The node that stands for everything: the root, or its only child. */
NodeId hierarchy_first(Hierarchy hierarchy);

/* The end of the hot path; in a diff, of the path of real change. */
NodeId hierarchy_hot_path(Hierarchy hierarchy, NodeId from);

/* These take a top-down hierarchy. */

/* Where to open: the user's own hot code. */
NodeId hierarchy_opening(Hierarchy hierarchy);

/* The node that best shows a subject. That is `present` if it is the same function, or if nothing
 * does. */
NodeId hierarchy_find(Hierarchy hierarchy, const Subject *subject, NodeId present);

/* A match of the browser's search at or below `top`, or 0. The best is the heaviest. */
NodeId hierarchy_seek(Hierarchy hierarchy, const Browser *browser, NodeId top, NodeId from,
                      Seek seek);

/* Replaces each node of `from` with the one at its place in `to`, which has another shape. */
void hierarchy_carry(Hierarchy from, Hierarchy to, NodeId *nodes, size_t count);

/* The same for a set of open nodes: what was in sight stays in sight. */
void hierarchy_carry_open(Hierarchy from, Hierarchy to, U32Vec *open);
