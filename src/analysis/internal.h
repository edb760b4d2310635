/* How an analysis is made. Only src/analysis includes this.
 *
 *   selection -> expand (links: repair, inline, hide, focus, drop) -> fold (library)
 *             -> prune -> collapse (recursion) -> merge (nodes of the top-down tree)
 *
 * Lists and the inverted tree work on the links, so they agree with the tree by construction. */
#pragma once

#include "analysis/tree.h"
#include "base/ancestry.h"

/* What expanding needs of one of the profile's totals. */
typedef struct {
    Id total, stack, thread;
} TotalKey;

/* What depends on the profile alone. Successive analyses share one. */
typedef struct {
    size_t users, analyses_made;
    Analysis *canonical; /* see place.c; it is not counted among the users */
    ShortNames short_names;
    Id *merged_with[SHAPE_NAMES_COUNT]; /* by function: the first of its label; made on demand */
    TotalKey *by_stack;                 /* the totals, ended by one of zeros */
    uint8_t *suspicions;                /* by stack, or NULL */
} Catalog;

Catalog *catalog_new(const Profile *profile);
void catalog_release(Catalog *catalog);
void catalog_drop_canonical(Catalog *catalog);

/* Where a total's stack ends. */
typedef struct {
    Id total;
    LinkId link;
    Amount amount;
} End;

/* A node's counterpart in another tree. */
typedef struct {
    NodeId id;
    bool found, exact; /* otherwise it is the nearest caller that is shown */
} Match;

typedef struct AnalysisCache {
    size_t serial; /* among the catalog's analyses, from 1 */
    Catalog *catalog;
    VEC(End) ends; /* `leaves` again, in the order of the links, which is much faster to walk */
    Interner extra_names; /* of the labels that are not one of the profile's functions */
    U32Vec extra_labels;
    bool *steps_used;     /* by step: whether it matched a frame */
    LinkId *collapsed_to; /* by link: the caller that it merges with, else itself; or NULL */
    uint16_t *nestings;   /* by link: how deep it is in itself, or 0; NULL like the last */

    /* Made on demand, by the functions below. */
    Ancestry ancestry;
    Amount *selves, *totals;
    uint32_t *frame_sites;
    Match *matches; /* by node of the analysis that was last matched with this one */
    size_t matched_serial;
    Interner row_values; /* the further columns of lists */
    Map identities;      /* the labels, by what they are in any profile */
} AnalysisCache;

/* Makes the root's label and the functions'. */
void labels_start(Analysis *analysis);
LabelId label_for_address(Analysis *analysis, const Location *location, Id function);
LabelId label_for_text(Analysis *analysis, LabelKind kind, const char *name, const char *key);

/* The group of each thread id, or 0 for none. The caller frees. */
LabelId *labels_for_groups(Analysis *analysis);

/* For each thread id, the last row of those that a GROUP_ value puts together. The caller frees. */
Id *thread_groups(const Profile *profile, uint32_t group);

/* What the shape's steps and overrides say of one function or unknown address. */
typedef struct {
    uint32_t focuses; /* bit N: it is what the Nth focus step names */
    bool hidden, dropped, unfolded;
    uint8_t origin;
} Rule;

typedef struct Rules Rules;

MUST_USE Error *rules_new(Analysis *analysis, const Progress *progress, Rules **result);
Rule rules_apply(Rules *rules, Id function, LabelId label);
MUST_USE Error *rules_check(Rules *rules); /* whether what rules_apply said can be trusted */
uint32_t rules_focus_count(const Rules *rules);
void rules_free(Rules *rules);

/* Fills `links`, `ends` and `leaves`, folded and pruned. */
MUST_USE Error *links_expand(Analysis *analysis, const Progress *progress);

/* Hangs links past the library frames above them, which it leaves for links_prune. */
void links_fold(Analysis *analysis);

/* Removes the links that no sample reaches. */
void links_prune(Analysis *analysis);

/* Fills `collapsed_to` and `nestings`. */
void links_collapse(Analysis *analysis);

/* Makes `tree`, and sets each link's node. */
void links_merge(Analysis *analysis);

static inline LinkId link_collapsed(const Analysis *analysis, LinkId link)
{
    return analysis->cache->collapsed_to ? analysis->cache->collapsed_to[link] : link;
}

static inline size_t link_column(const Analysis *analysis, LinkId link)
{
    size_t column = analysis->columns.count - 1;
    while (column && link <= analysis->columns.items[column].link_offset)
        column--;
    return column;
}

static inline Id link_function(const Analysis *analysis, const Link *link)
{
    return analysis->profile->frames.items[link->frame].function;
}

/* Whether it is a frame, and one that the focus leaves in view. */
static inline bool link_is_listed(const Analysis *analysis, const Link *link)
{
    return !(link->marks & MARK_OUTSIDE) && label_is_frame(&analysis->labels.items[link->label]);
}

/* Whether its node shows it. If not, the node is that of a caller. */
static inline bool link_has_row(const Analysis *analysis, const Link *link)
{
    return !(link->marks & MARK_OUTSIDE) &&
           (!analysis->cache->collapsed_to ||
            analysis->tree->nodes.items[link->node].label == link->label);
}

/* Each array is by link. Totals ignore the collapsing of recursion. */
const Ancestry *links_ancestry(const Analysis *analysis);
const Amount *links_selves(const Analysis *analysis);
const Amount *links_totals(const Analysis *analysis);

/* By frame id: a number for its file and line, below the count of frames; 0 if unknown. */
const uint32_t *frame_sites(const Analysis *analysis);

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
    LabelId top_label;
    Arena storage;
} TreeIndex;

Tree *tree_new(const Analysis *analysis, bool inverted);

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

/* Gives a new inverted tree its root. See tree_invert for `label`. */
void invert_start(Tree *tree, LabelId label);

/* Adds a node's children at the end of the nodes, in no order. */
void invert_expand(Tree *tree, NodeId node);

/* The next frame up in an inverted tree, or 0. */
LinkId inverted_caller(const Analysis *analysis, LinkId link);
