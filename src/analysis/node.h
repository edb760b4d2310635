/* What lies behind one node: its samples, functions and edges. */
#pragma once

#include "analysis/tree/tree.h"

typedef struct {
    Id id;
    Amount amount;
} Share;

typedef VEC(Share) Shares;

/* Replaces `shares` with the functions merged into the node, heaviest first. */
void tree_instantiations(const Tree *tree, NodeId node, Shares *shares);

/* Replaces `nodes` with those of a top-down tree that have any of the marks, ordered by the weight
 * of the frames that have them. */
void tree_marked_nodes(Tree *tree, unsigned marks, U32Vec *nodes);

/* Appends, in paragraphs that are not wrapped, why the node is where it is: see explain.h. */
void tree_explain(const Tree *tree, NodeId node, Buffer *out);

/* The part of a top-down node's self that was sampled in its own instructions, and not in frames
 * that it hides. */
Amount tree_amount_in_place(const Tree *tree, NodeId node);
