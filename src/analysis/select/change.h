/* How far a row moved between two profiles, and whether sampling alone explains it. */
#pragma once

#include "analysis/select/selection.h"

/* A diff's columns. */
enum {
    COLUMN_NEW,
    COLUMN_OLD
};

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
    DiffBasis basis;
    Amount old, new;             /* each side's 100% */
    double old_scale, new_scale; /* of its weights */
    double old_grain, new_grain; /* as in a Selection */
    double deviations;           /* the standard deviations that count as noise */
} Yardstick;

/* Of `rows` unchanged rows, any passes for changed in 1 diff of 100. */
Yardstick yardstick_new(DiffBasis basis, const Selection *old, const Selection *new, size_t rows);

Change change_measure(Amount before, Amount after, const Yardstick *yardstick);

/* Growth beyond noise, then shrinking beyond it, then the rest; negative if `left` comes first. */
int change_compare(const Change *left, const Change *right);

/* Whether a change is growth beyond both the noise and `percent`. */
static inline bool change_exceeds(Change change, double percent)
{
    return change.significant && change.percent > percent;
}
