/* What depends on the profile alone. Successive analyses share one. */
#pragma once

#include "analysis/tree/analysis.h"

/* What expanding needs of one of the profile's totals. */
typedef struct {
    Id total, stack, thread;
} TotalKey;

typedef struct {
    size_t users, analyses_made;
    Analysis *canonical; /* see analysis_canonical; it is not counted among the users */
    ShortNames short_names;
    Id *merged_with[SHAPE_NAMES_COUNT]; /* by function: the first of its label; made on demand */
    TotalKey *by_stack;                 /* the totals, ended by one of zeros */
    uint8_t *suspicions;                /* by stack, or NULL */
} Catalog;

Catalog *catalog_new(const Profile *profile);
void catalog_free(Catalog *catalog);
