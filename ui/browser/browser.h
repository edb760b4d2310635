/* The state that all views share. */
#pragma once

#include "analysis/search.h"
#include "analysis/select/pattern.h"
#include "analysis/summary/summary.h"
#include "ui/browser/snapshot_feed.h"
#include "ui/browser/view.h"

typedef enum {
    NUMBERS_OF_ALL,
    NUMBERS_OF_ZOOM,
    NUMBERS_OF_PARENT,
    NUMBERS_SAMPLES,
    NUMBERS_WEIGHT,
    NUMBERS_COUNT,
} Numbers;

/* Marked nodes in the order that a key visits them. */
typedef struct {
    U32Vec nodes;
    const char *what; /* NULL until they are gathered */
} Tour;

/* A view to come back to. */
typedef struct {
    ViewId view;
    Subject subject;
} Visit;

typedef struct {
    const SnapshotFeed *feed; /* NULL for a finished profile */
    Profile *snapshot;        /* the last that it gave, or NULL */
    bool is_frozen, is_whole, wants_whole;
} LiveState;

struct Browser {
    Screen screen;
    Profile *profile;   /* in a diff, the new one */
    Analysis *analysis; /* in the present shape */
    const Diff *diff;   /* the analysis's */
    DiffBasis basis;
    const Analysis *superseded; /* NULL but while the views move from it to a newer snapshot */
    VEC(Shape) earlier_shapes;  /* before each filter, for undoing */
    Shape defaults;             /* what it opens with where no option says otherwise */
    double doubtful;            /* the share of samples */
    size_t thread_count;        /* with samples in the view; 0 if the profile has but one */
    U32Vec note_nodes;          /* by note id: where it hangs in the top-down tree, or 0 */

    Summary *summary; /* see headline.h */
    char *headline;
    bool headline_is_due;
    CostKind wanted_cost; /* for the view of costs to open on */

    ViewId view;
    void *states[VIEW_COUNT]; /* NULL until the view is first entered */
    VEC(Visit) visits;
    Subject subject; /* what the view was entered on */
    bool has_chosen; /* until the user picks a row, a view opens at its top */

    TextList named; /* the keys of the library functions that --function may mean */
    char *sought;   /* NULL without a search, like its pattern */
    Pattern *pattern;
    Search search;
    List before_search; /* the place of a view that is a list */
    Tour doubts, recursions;
    Numbers numbers;
    double min_percent;
    bool marks_recursion;

    LiveState live;

    Buffer message; /* shown until the next key, like the greeting */
    bool greeting;  /* the list of notes and bookmarks at the start */
    Canvas body, tabs;
    bool quitting;
};

/* NULL if this browser lacks the view, as a diff lacks those that need samples or code. */
const View *browser_view(const Browser *browser, ViewId id);

/* VIEW_COUNT if no view of this browser has the name. */
ViewId browser_find_view(const Browser *browser, const char *name);

/* What the cursor of the view in front is on. */
Subject browser_subject(Browser *browser);

/* Brings a view to the front. */
void browser_show(Browser *browser, ViewId id, Subject subject);

/* The same, but REQUEST_BACK returns to the present view and subject. */
void browser_visit(Browser *browser, ViewId id, Subject subject);

/* Returns false if there is no view to return to. */
bool browser_return(Browser *browser);

/* Analyses the profile anew, with progress. On failure it says why, and nothing changes. */
bool browser_reshape(Browser *browser, const Shape *shape);

/* The same, as a step that can be undone. */
bool browser_filter(Browser *browser, const Shape *shape);

/* Moves to a newer profile of the same program, whose ids may all differ, keeping the view, the
 * filters, the cursor and the open rows. The caller may then free the earlier profile. On failure,
 * as when a filter names a thread that is gone, it says why, and nothing changes. */
bool browser_take_snapshot(Browser *browser, Profile *newer);

/* For the start, when there is nothing to fall back on. `old` is NULL but for a diff. */
MUST_USE Error *browser_analyse(Browser *browser, Profile *old, const Shape *shape);

/* The minimum percentage is of a view's root. This is the same weight as a percentage of all. */
double browser_minimum_of_all(const Browser *browser, Amount root);

/* Whether there is a search, and the text matches it. */
bool browser_matches(const Browser *browser, const char *text);

/* Call after the profile's notes change. */
void browser_place_notes(Browser *browser);

/* The first note on a node of the top-down tree, or NULL. */
const Note *browser_note_at(const Browser *browser, NodeId node);

/* Shows a message until the next key. */
void browser_say(Browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);

/* Shows and frees an error. Returns whether there was one. */
bool browser_failed(Browser *browser, Error *error);

/* The first key of a request, for messages. */
KeyName browser_key(const Browser *browser, Request request);

void browser_free(Browser *browser);
