/* The inside of a tree, for the files that build and search one. */
#pragma once

#include "analysis/tree/tree.h"

/* An inverted node's samples: those of `start`, which have been followed up to `at`. */
typedef struct {
    LinkId start, at;
} Walk;

typedef struct {
    uint32_t first_walk, walk_count;
    uint32_t position; /* among its siblings */
    Children children; /* `items` is NULL until the node is expanded */
} InvertedNode;

typedef struct TreeIndex {
    /* Top-down: node N's children are children[starts[N]..starts[N + 1]]. Made on demand. */
    uint32_t *starts;
    NodeId *children;
    uint32_t *positions; /* by node: 1 + its place among its siblings; 0 until they are sorted */

    VEC(InvertedNode) inverted;
    VEC(Walk) walks;
    const Amount *walk_amounts; /* by a walk's start */
    Arena storage;
} TreeIndex;

static inline void node_add(Tree *tree, NodeId node, size_t column, Part part, Amount amount)
{
    Node *row = &tree->nodes.items[node];
    if (column)
        value_add(&tree->others.items[node * (tree->analysis->columns.count - 1) + column - 1],
                  part, amount);
    else
        amount_add(part == PART_SELF ? &row->self : &row->total, amount);
}

/* Adds what a link says of its frame to a node that shows it. */
static inline void node_absorb(Node *node, const Link *link)
{
    node->marks |= link->marks & NODE_MARKS;
    node->verdicts |= (uint16_t)((1U << (link->marks >> MARK_VERDICT_SHIFT)) >> 1);
    node->hidden = MAX(node->hidden, link->hidden);
}
