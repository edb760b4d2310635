/* Finding the same place again in a tree of another shape. */
#pragma once

#include "analysis/tree/tree.h"

/* These three take trees of one profile and of the same direction. */

/* The node of `to` that shows the same frames, else the nearest caller that is shown, else 0. */
NodeId tree_counterpart(Tree *from, NodeId node, Tree *to);

/* Replaces each of the nodes with that. */
void tree_counterparts(Tree *from, NodeId *nodes, size_t count, Tree *to);

enum {
    NODE_OPEN_BELOW = 1U << 30 /* on a node's id: all of its descendants are open too */
};

/* Given the open nodes of `from`, replaces `to_open` with those to open in `to`: the same frames,
 * and new rows that lead to them or go on from them along a hot path. The root is always open. */
void tree_carry_open(Tree *from, const U32Vec *from_open, Tree *to, U32Vec *to_open);

/* Appends the path (profile/note.h) of a node of the top-down tree. It lists every frame, shown or
 * not, so it is the same under every toggle. A group's is empty. */
void analysis_node_path(const Analysis *analysis, NodeId node, Buffer *path);

/* The node of the top-down tree that shows a path's last frame or hides it; 0 if there is none. */
NodeId analysis_find_path(const Analysis *analysis, const char *path);
