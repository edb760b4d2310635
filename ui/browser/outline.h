/* A tree whose nodes open and close, with a cursor. There is no list of all rows: the cursor steps
 * to the previous or next one, so a key costs the same in a tree of any size. */
#pragma once

#include "ui/browser/hierarchy.h"

/* A node, or with ROW_REST the row that stands for the node's children below the minimum. */
typedef uint32_t Row;

#define ROW_REST (1U << 31)
#define ROW_NONE UINT32_MAX

typedef VEC(uint8_t) NodeStates;

typedef enum {
    SCROLL_LEAST,    /* the cursor stays on its line of the screen */
    SCROLL_FILL,     /* the same, but leave no empty lines below while there are rows above */
    SCROLL_CENTRE,   /* after a jump */
    SCROLL_FROM_TOP, /* show every row above the cursor if they fit */
} Scrolling;

typedef struct {
    Tree *tree;
    NodeStates states;
    uint64_t least_weight; /* lighter children are gathered in one row */
    double min_percent;    /* of the root, which that weight was taken from */
    double trim_percent;   /* of the root: the same for the nodes that outline_trim opened */
    U32Vec zooms;          /* innermost last */
    Row cursor;
    bool was_on_rest; /* when it was last carried */
    int cursor_y;
    Scrolling scrolling; /* at the next layout */
    U32Vec rows;         /* as last laid out */
    int width, height;
    int outdent; /* columns of indentation left out, to keep the cursor's name in view */
    int scroll;  /* columns that the user scrolled by */
} Outline;

/* Starts afresh, with only the first row open. */
void outline_reset(Outline *outline, Tree *tree);

/* Moves to a tree of another shape or snapshot, keeping the cursor, the zoom and what is in
 * sight. */
void outline_carry(Outline *outline, Tree *to);

/* Takes up the browser's minimum percentage. */
void outline_set_minimum(Outline *outline, const Browser *browser);

NodeId outline_top(const Outline *outline);

static inline NodeId row_node(Row row)
{
    return row & ~ROW_REST;
}

/* The row of the rest never is. */
bool outline_is_open(const Outline *outline, Row row);
void outline_set_open(Outline *outline, NodeId node, bool open);

/* The same for its whole subtree. */
void outline_set_all_open(Outline *outline, NodeId node, bool open);

/* Opens the cursor's node; on the rest, shows what that stands for. */
void outline_open_cursor(Outline *outline);

/* Opens a node, and gathers its children below `trim_percent`. */
void outline_trim(Outline *outline, NodeId node);
uint64_t outline_trim_weight(const Outline *outline);

/* A passed node is open but has no row, and shows only its first child, in its place. It gets its
 * row back when the cursor goes to it or to another of its children. */
void outline_set_passed(Outline *outline, NodeId node, bool passed);
bool outline_is_passed(const Outline *outline, NodeId node);

/* The share of the root below which the node's children are gathered. */
double outline_cut_percent(const Outline *outline, NodeId node);

/* The children that have rows of their own, and the rest. */
Cut outline_cut(Outline *outline, NodeId node);

/* ROW_NONE at either end. */
Row outline_next(Outline *outline, Row row);
Row outline_previous(Outline *outline, Row row);

NodeId outline_parent(const Outline *outline, Row row);
Row outline_last_below(Outline *outline, Row row);

/* Opens the way to a node, zooming out if need be. */
void outline_reveal(Outline *outline, NodeId node);

/* The same, and puts the cursor there. */
void outline_jump(Outline *outline, NodeId node);

/* Fills `rows` for a window of this height. */
void outline_lay_out(Outline *outline, int height);

/* This serves as an operation of a view whose state starts with its Outline. */
Subject outline_subject(Browser *browser, void *state);

/* A copy that outline_release frees. */
Outline outline_copy(const Outline *outline);
void outline_release(Outline *outline);
