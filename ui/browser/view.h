/* What the browser asks of a view. */
#pragma once

#include "analysis/tree/tree.h"
#include "ui/terminal/screen.h"
#include "ui/widgets/list.h"

typedef struct Browser Browser;

/* What a cursor is on. Passing it from view to view is what keeps the selection. */
typedef struct {
    const Analysis *analysis; /* that `label` belongs to; NULL if the cursor is on nothing */
    LabelId label;            /* 0 if the row is no function */
    const Tree *tree;         /* that `node` belongs to; NULL if the row is no call path */
    NodeId node;
    Id module, file; /* if 0, those of the label's function */
    uint32_t line;
    Values values;
    uint64_t address; /* of an instruction in `module`, or 0 */
} Subject;

typedef struct {
    List *list;
    size_t count;
    int first_y; /* of the top row, below any headings */
} RowList;

/* `state` is the view's own: `state_size` bytes that start as zero and last until the end. */
typedef struct {
    const char *name;        /* as `--view` spells it */
    const char *title;       /* in the row of tabs */
    const char *short_title; /* where that is crowded; NULL if there is none */
    size_t state_size;
    bool has_columns;  /* it shows Values, so a diff has it too */
    const Hint *hints; /* its most useful keys */

    /* Takes up browser->analysis and browser->subject, whose tree is top-down or NULL. Called when
     * the view comes to the front, and there again after each change of shape. What the state
     * knows of an earlier analysis is stale by then, unless `reshape` renewed it. */
    void (*enter)(Browser *browser, void *state);

    /* The canvas may have any size. Its first row is for column headings. */
    void (*draw)(Browser *browser, void *state, Canvas canvas);

    /* Sees each request first. Returns false to leave it to the browser, which for REQUEST_BACK
     * returns to the view that opened this one. */
    bool (*handle)(Browser *browser, void *state, Request request);

    Subject (*subject)(Browser *browser, void *state);

    /* The rest may be NULL. */

    /* Whether the file has anything for it. If not, it gets no tab. */
    bool (*has_content)(const Browser *browser);

    /* Frees what the state owns. */
    void (*release)(void *state);

    /* For row_list.h: the rows of a view that is a list, and whether one matches the search.
     * With `rows`, the browser moves the cursor and takes the clicks. */
    RowList (*rows)(void *state);
    bool (*matches)(Browser *browser, const void *state, size_t at);

    /* In the coordinates of `draw`. Returns true to have REQUEST_OPEN follow. */
    bool (*click)(Browser *browser, void *state, int x, int y);

    /* Moves to a match of browser->search. Without it, the view is entered on matching functions.
     * Returns whether there is a match. */
    bool (*seek)(Browser *browser, void *state, Seek seek);

    /* Draws the detail pane, three rows at most, in place of the facts about the subject. */
    void (*describe)(Browser *browser, void *state, Canvas canvas);

    /* The shape or the snapshot changed. Called, in front or not, while the earlier analysis is
     * still alive. */
    void (*reshape)(Browser *browser, void *state);

    /* The one function whose time it shows, or 0. Without this, a tab has none, and any other view
     * has its subject. */
    LabelId (*about)(const void *state);

    /* Appends the view as text, if there is more of it than the screen shows. */
    void (*write)(Browser *browser, void *state, Buffer *out);
} View;

typedef enum {
    VIEW_TREE,
    VIEW_CALLERS,
    VIEW_FUNCTIONS,
    VIEW_FLAME,
    VIEW_TIMELINE,
    VIEW_TYPES,
    VIEW_COSTS,
    VIEW_WAITS,
    VIEW_MEMORY,
    VIEW_BRANCHES,
    VIEW_TAB_COUNT,
    VIEW_PAGE = VIEW_TAB_COUNT, /* these are visited, most on one function */
    VIEW_LINES,
    VIEW_ANNOTATE,
    VIEW_SUMMARY,
    VIEW_COUNT,
} ViewId;

extern const View tree_view, callers_view, functions_view, flame_view, timeline_view, types_view,
    page_view, lines_view, annotate_view, costs_view, waits_view, memory_view, summary_view,
    branches_view;
