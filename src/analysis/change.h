/* How far a row moved between two profiles, and whether sampling alone explains it. */
#pragma once

#include "analysis/diff.h"

typedef struct {
    DiffBasis basis;
    Amount old, new;             /* each side's 100% */
    double old_scale, new_scale; /* of its weights */
    double deviations;           /* the standard deviations that count as noise */
} Yardstick;

/* The deviations at which, of `rows` unchanged rows, any passes for changed in 1 diff of 100. */
double noise_deviations(size_t rows);

/* Fills in the rest of a change from its `old` and `new`. */
void change_measure(Change *change, const Yardstick *yardstick);

/* Growth beyond noise, then shrinking beyond it, then the rest; negative if `left` comes first. */
int change_compare(const Change *left, const Change *right);
