/* Two analyses side by side, their functions matched by key. */
#pragma once

#include "analysis/tree.h"

typedef enum {
    DIFF_BY_WEIGHT,
    DIFF_BY_SHARE, /* each side is scaled to its own total */
} DiffBasis;

typedef struct {
    Amount old, new;
    double percent;   /* the change: of the old total, or in points of share */
    double noise;     /* in the same unit: the largest change that sampling alone explains */
    bool significant; /* the change is beyond the noise */
} Change;

typedef struct {
    const char *name; /* the new side's if it has one; the key, for several names */
    Change self, total;
    LabelId old_label, new_label; /* 0 on a side that lacks it */
    NodeId parent;                /* in the tree; always a smaller id */
    uint32_t depth;
} DiffRow;

typedef VEC(DiffRow) DiffRows;

typedef struct {
    const Analysis *old, *new;
    DiffBasis basis;
    Change total;       /* always by weight */
    DiffRows functions; /* by change in self: growth beyond noise, such shrinking, then the rest */
    DiffRows nodes;     /* the tree; row 0 is its root */
    struct DiffIndex *index;
} Diff;

/* Both analyses should have one shape, and must outlive the diff. Refuses unlike events. */
MUST_USE Error *diff_new(const Analysis *old, const Analysis *new, DiffBasis basis, Diff **result);

/* Accepts NULL. */
void diff_free(Diff *diff);

/* Appends a line for each way in which the sides were made too differently to compare well. */
void diff_caveats(const Diff *diff, Buffer *out);

/* A tree row's children, ordered like the functions but by change in total. */
Children diff_children(const Diff *diff, NodeId node);

/* Whether a change is growth beyond both the noise and `percent`. */
static inline bool change_exceeds(const Change *change, double percent)
{
    return change->significant && change->percent > percent;
}

/* Whether any function's self, or by weight the total, exceeds `percent`. */
bool diff_exceeds(const Diff *diff, double percent);
