/* Call trees, top-down and inverted, behind one interface. In both, a node's total is its self
 * plus its children's totals, and its children are made when they are first asked for. */
#pragma once

#include "analysis/tree/analysis.h"

/* Node 0 is the root. It has no self, and as a result it stands for "none". The amounts are the
 * first column's: tree_values gives all. */
typedef struct {
    Amount total;
    Amount self;   /* inverted: the samples that have no further caller */
    NodeId parent; /* always a smaller id */
    LabelId label;
    LinkId link;              /* one of the frames merged here */
    uint32_t depth;           /* the root's is 0 */
    uint16_t marks;           /* MARK_ */
    uint16_t verdicts;        /* bit 1 << Verdict for each checked edge into this frame */
    uint16_t hidden;          /* the most library frames that it hides; see STEP_UNFOLD */
    uint16_t recursion_depth; /* its deepest nesting where recursion was collapsed, else 0 */
} Node;

struct Tree {
    const Analysis *analysis;
    bool inverted;
    VEC(Node) nodes;    /* those made so far; they may move in any call that takes it non-const */
    VEC(Value) others;  /* node after node, the values of the columns after the first */
    const char **names; /* by node, where it may differ from its label's; or NULL */
    struct TreeIndex *index;
};

/* The callers tree. With label 0 it starts from self time; otherwise its one
 * top row is that label with its total. Free it before its analysis. */
Tree *tree_invert(const Analysis *analysis, LabelId label);

/* Only for inverted trees. Accepts NULL. */
void tree_free(Tree *tree);

static inline const Label *tree_label(const Tree *tree, NodeId node)
{
    return &tree->analysis->labels.items[tree->nodes.items[node].label];
}

static inline const char *tree_name(const Tree *tree, NodeId node)
{
    return tree->names && node ? tree->names[node] : tree_label(tree, node)->name;
}

static inline NodeId tree_parent(const Tree *tree, NodeId node)
{
    return tree->nodes.items[node].parent;
}

/* With several columns, valid until an inverted tree grows. */
static inline Values tree_values(const Tree *tree, NodeId node)
{
    size_t others = tree->analysis->columns.count - 1;
    return (Values){tree->nodes.items[node].total, tree->nodes.items[node].self,
                    others ? &tree->others.items[node * others] : NULL,
                    tree->analysis->diff ? &tree->analysis->diff->nodes : NULL};
}

bool tree_has_children(const Tree *tree, NodeId node);

/* For choosing one node of several: its weight, or in a diff the size of its change. */
double tree_prominence(const Tree *tree, NodeId node);

typedef struct {
    const NodeId *items; /* by values_compare, then by name; valid as long as the tree */
    size_t count;
} Children;

Children tree_children(Tree *tree, NodeId node);

/* Makes every node of a top-down tree, and sets each link's node. */
void tree_complete(Tree *tree);

/* The node that shows a link of a top-down tree, else that of its nearest caller that is shown. */
NodeId tree_node_of(Tree *tree, LinkId link);

/* The heaviest node of a top-down tree that has the label, or 0. */
NodeId tree_heaviest(Tree *tree, LabelId label);

/* The node's index among its parent's children. */
size_t tree_position(Tree *tree, NodeId node);

/* Whether a total reaches the weight, or in a further column the same share of the tree's root. */
bool tree_reaches(const Tree *tree, const Values *values, uint64_t least_weight);

/* The children up to the last that reaches a weight, and the one row that stands for the others.
 * Not for a diff, whose children are in another order. */
typedef struct {
    Children shown;
    size_t rest_count;
    Amount rest;
} Cut;

Cut tree_cut(Tree *tree, NodeId node, uint64_t least_weight);

/* Values.others for the row that stands for the rest. The caller frees. */
Value *tree_cut_others(const Tree *tree, Cut cut);

/* The least weight that is `percent` of the whole. */
uint64_t weight_at_percent(Amount whole, double percent);

/* The node after `node` when `top`'s subtree is read from top to bottom, or 0 at the end.
 * Without `descend` it skips the node's own subtree. */
NodeId tree_next(Tree *tree, NodeId node, NodeId top, bool descend);

/* Follows the heaviest child for as long as it outweighs the node's self; in a diff, the
 * first child for as long as it is alone or has really changed. Returns the end. */
NodeId tree_hot_path(Tree *tree, NodeId from);

/* The last node of the user's own code on the hot path from the root; else that path's end. */
NodeId tree_hot_own_code(Tree *tree);

typedef struct {
    Id file;
    uint32_t line;
} NodePlace;

/* With call sites split, where the node was called; otherwise where it is defined. */
NodePlace tree_source_place(const Tree *tree, NodeId node);
