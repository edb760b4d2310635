/* The inside of a tree, for the files that build and search one. */
#pragma once

#include "analysis/tree/tree.h"

/* An inverted node's samples: those of `start`, which have been followed up to `at`. */
typedef struct {
    LinkId start, at;
} Walk;

/* `next` first joins a link to its siblings, and later to the other links of its node. */
typedef struct {
    LinkId first_child, next;
} Chain;

/* What is known of a node beside its row. */
typedef struct {
    NodeId *children; /* NULL until it is opened */
    uint32_t child_count;
    uint32_t position;     /* 1 + its place among its siblings; 0 until they are sorted */
    uint32_t first_member; /* a link, or in an inverted tree a walk */
    uint32_t walk_count;
} Junction;

typedef struct TreeIndex {
    VEC(Junction) junctions;
    Arena storage;
    bool is_complete;

    /* Top-down. */
    VEC(Chain) chains; /* by link */
    U32Vec callees;
    U32Vec newest; /* by key: the last node made for it */
    Map site_keys;
    U32Vec path;   /* by depth: the nodes down to the one that was opened last */
    U32Vec depths; /* by label: where it last joined that path */

    VEC(Walk) walks;
    const Amount *walk_amounts; /* by a walk's start */
} TreeIndex;

/* Only the root. */
Tree *tree_new(const Analysis *analysis, bool inverted);

/* A row for the link's label, as yet without samples. */
NodeId tree_add_node(Tree *tree, NodeId parent, LinkId link, uint16_t marks);

/* Declares `link` as each link of a top-down node but those that recursion collapsed into it. */
#define EACH_MEMBER(link, tree, node)                                                              \
    for (LinkId link = (tree)->index->junctions.items[node].first_member; (link);                  \
         (link) = (tree)->index->chains.items[link].next)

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
