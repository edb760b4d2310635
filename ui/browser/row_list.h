/* The operations of the view in front, if it is a list: one that has `rows`. */
#pragma once

#include "ui/browser/view.h"

/* `canvas` is that one row's. */
typedef void RowDrawer(Browser *browser, const void *state, size_t at, Canvas canvas);

/* Draws the rows that are in sight, having scrolled to the cursor. */
void row_list_draw(Browser *browser, void *state, Canvas canvas, RowDrawer *draw_row);

/* Draws the headings of its numbers and a caption, and takes their row from the canvas. */
void row_list_draw_headings(Canvas *canvas, const char *headings, const char *caption);

/* Returns false for any other request than a vertical movement, or if the view is no list. */
bool row_list_move(Browser *browser, Request request);

/* These stand for a View's `click`, and with `matches` serve as its `seek`. */
bool row_list_click(Browser *browser, void *state, int x, int y);
bool row_list_seek(Browser *browser, void *state, Seek seek);
