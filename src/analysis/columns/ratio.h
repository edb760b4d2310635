/* Instructions a cycle and miss rates, worked out from two columns. */
#pragma once

#include "analysis/tree/analysis.h"

enum {
    RATIO_LEAST_SAMPLES = 30 /* of each event; the standard error is then about a quarter */
};

typedef struct {
    const char *key;     /* in JSON */
    const char *heading; /* at most six cells */
    const char *meaning;
    bool is_share; /* shown as a percentage */
} RatioKind;

typedef struct {
    const RatioKind *kind;
    size_t above, below; /* columns */
} Ratio;

enum {
    MOST_RATIOS = 8
};

typedef struct {
    Ratio items[MOST_RATIOS];
    size_t count;
} Ratios;

/* Those whose two events are columns, and count at the same privilege levels on the same cores. */
Ratios ratios_find(const Analysis *analysis);

/* Returns false if there are too few samples. */
bool ratio_measure(const Analysis *analysis, Ratio ratio, const Values *values, Part part,
                   double *result);

/* "1.35", "4.2%", or "". */
NumberText ratio_text(const Analysis *analysis, Ratio ratio, const Values *values, Part part);
