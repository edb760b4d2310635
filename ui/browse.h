/* The browser's entry points. Each returns when the user quits, with the terminal restored. */
#pragma once

#include "ui/browser/snapshot_feed.h"

typedef struct {
    const Shape *shape;
    /* If not NULL, shaping options as lines, which take the place of `shape`: they apply over the
     * browser's defaults and the configuration file. */
    const char *options;
    const char *view;         /* as `--view` spells it; NULL for the usual first view */
    const char *function;     /* to put the cursor on, or NULL */
    const Bookmark *bookmark; /* to take the view and the cursor from, or NULL */
    double min_percent;
    const SnapshotFeed *feed; /* NULL for a finished profile */
} BrowseStart;

/* Whether there is a terminal to browse in. */
bool browse_is_possible(void);

MUST_USE Error *browse_profile(Profile *profile, const BrowseStart *start);
MUST_USE Error *browse_diff(Profile *old, Profile *new, DiffBasis basis, const BrowseStart *start);
