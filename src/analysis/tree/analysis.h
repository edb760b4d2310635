/* A profile seen through a shape. The browser, the reports and the exports all start here: see
 * tree.h, flat.h, search.h, place.h, timeline.h and diff.h for what can be asked of it. */
#pragma once

#include "analysis/select/value.h"
#include "analysis/tree/label.h"

enum {
    LIMIT_SHOWN_FRAMES = 1 << 25, /* frames in all distinct stacks of one view */
};

/* A row that merges several frames has the marks of them all. */
enum {
    MARK_INLINED = 1 << 0,
    MARK_PHYSICAL = 1 << 1,
    MARK_INFERRED = 1 << 2, /* put back by a repair */
    MARK_RECORDED = 1 << 3,
    MARK_RECURSIVE = 1 << 4,  /* its label is among its callers too */
    MARK_SUSPICIOUS = 1 << 5, /* recursive through an edge that cannot have happened */
    MARK_REPAIRED = 1 << 6,   /* a repair moved skidded samples here */
    /* The rest are on links only. */
    MARK_OUTSIDE = 1 << 7, /* a caller of the focus, so not in the top-down tree */
    MARK_LIBRARY = 1 << 8, /* may be folded */
    MARK_UNFOLDED = 1 << 9,
    MARK_VERDICT_SHIFT = 12, /* from here on: 1 + the Verdict on the edge into it, or 0 */
    NODE_MARKS = MARK_OUTSIDE - 1,
};

typedef uint32_t LinkId;
typedef uint32_t NodeId;

/* One shown frame of one distinct stack, before frames are merged into rows. Link 0 is the root.
 * Every link has samples. */
typedef struct {
    LinkId parent; /* always a smaller id */
    LabelId label;
    Id frame, location; /* 0 for a group */
    Id stack;           /* the recorded stack that ends in, or whose repair added, this frame */
    uint32_t rank;      /* orders the frames that one stack adds, whichever of them are shown */
    NodeId node;        /* in the top-down tree, once that is made: see tree_node_of */
    uint16_t marks;
    uint16_t hidden; /* library frames folded into it */
} Link;

/* One of the profile's totals that passes all filters: see ends.h. */
typedef struct {
    Id total, stack;
    Amount before; /* the sum of the earlier ends */
} End;

static inline Amount ends_sum(const End *first, const End *stop)
{
    return amount_without(stop->before, first->before);
}

static inline Amount end_amount(const End *end)
{
    return ends_sum(end, end + 1);
}

/* The fastest way through the samples of a view, or of a join's first column. */
#define EACH_END(end, analysis)                                                                    \
    for (const End *(end) = (analysis)->ends; (end) < (analysis)->ends + (analysis)->end_count;    \
         (end)++)

typedef struct Tree Tree;

typedef struct {
    Analysis *source;   /* its selection gives the column's unit and its 100% */
    LinkId link_offset; /* what the ids of its links, and of its functions, grow by when joined */
    Id function_offset;
    char *name; /* NULL unless --columns made it */
} ValueColumn;

/* What a diff adds to its two columns. */
typedef struct {
    const Analysis *old, *new;
    DiffBasis basis;
    Change total;                      /* always by weight */
    Yardstick functions, nodes, lines; /* for each kind of row */
} Diff;

/* Read-only for its users. The profile must outlive it. */
struct Analysis {
    Profile *profile;
    Shape shape;
    Selection selection;
    VEC(Label) labels;
    LabelId *function_labels; /* by function id */
    VEC(Link) links;          /* those made so far, which may move: see analysis_link_count */
    End *ends;
    size_t end_count;
    uint32_t *total_places; /* by id in the profile's totals: 1 + its end, or 0 if it is left out */
    Tree *tree; /* top-down; its root's total is what focus and drop leave of selection.sum */
    VEC(ValueColumn) columns; /* itself alone, unless it joins several: see join.h */
    size_t lead_position;     /* where the first column stands on the page: see column_set.h */
    Diff *diff;               /* NULL but for a diff */
    struct AnalysisCache *cache;
};

/* Copies the shape, but makes one column whatever that says. `previous` may be NULL; an analysis of
 * the same profile lends its names and its time range, and stays valid. `progress` may be NULL. On
 * failure *result is untouched. */
MUST_USE Error *analysis_new(Profile *profile, const Shape *shape, const Analysis *previous,
                             const Progress *progress, Analysis **result);

/* Accepts NULL. */
void analysis_free(Analysis *analysis);

#define AUTO_ANALYSIS SCOPED(analysis_free_variable)
void analysis_free_variable(Analysis **analysis);

/* A column's samples, and their unit. */
static inline const Selection *analysis_selection(const Analysis *analysis, size_t column)
{
    return &analysis->columns.items[column].source->selection;
}

/* The first column by itself. */
static inline const Analysis *analysis_lead(const Analysis *analysis)
{
    return analysis->columns.items->source;
}

/* The first column's profile. A diff's own extends it, and is made anew with each diff. */
static inline Profile *analysis_lead_profile(const Analysis *analysis)
{
    return analysis->columns.items->source->profile;
}

/* Call sites move in a rebuild, so a diff merges them whatever the shape says. */
static inline bool analysis_splits_call_sites(const Analysis *analysis)
{
    return analysis->shape.call_sites == CALL_SITES_SPLIT && !analysis->diff;
}

/* Makes all links, which then stay where they are, and counts them with the root. Call it before
 * a pass over them. */
size_t analysis_link_count(const Analysis *analysis);

/* Makes all links. By total: the one in which its stack ends, or 0 if it is left out. */
const LinkId *analysis_leaves(const Analysis *analysis);

static inline const Link *analysis_leaf(const Analysis *analysis, Id total)
{
    LinkId leaf = analysis_leaves(analysis)[total];
    return &analysis->links.items[leaf];
}

/* Whether one of the profile's totals passes all filters. */
static inline bool analysis_shows(const Analysis *analysis, Id total)
{
    return analysis->total_places[total];
}

/* What one of the profile's totals counts for under all filters. */
static inline Amount analysis_amount(const Analysis *analysis, Id total)
{
    return analysis_shows(analysis, total) ? analysis->selection.amounts[total] : (Amount){0};
}

/* The samples of each recorded stack under all filters, by stack id. The caller frees. */
uint64_t *analysis_stack_samples(const Analysis *analysis);

/* Replaces `links` with a total's frames as the top-down tree shows them, outermost first and
 * without the root. The first may be a group. */
void analysis_trace(const Analysis *analysis, Id total, U32Vec *links);

/* Appends what a reader of the numbers must know, one line each: the profile's distorting
 * warnings, idle time left out, one core type of several, a step that matches nothing. */
void analysis_caveats(const Analysis *analysis, Buffer *out);

/* "(inlined)", "(partly inferred)", "(inlined, inferred)"... or "". */
const char *marks_text(unsigned marks);

/* The tree that paths are written in: every frame, repaired, ungrouped and unfiltered. NULL if it
 * is too large to make. */
const Analysis *analysis_canonical(const Analysis *analysis);
