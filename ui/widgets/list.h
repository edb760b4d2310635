/* A cursor in a scrolling list of rows. All zero is at the top. */
#pragma once

#include "ui/terminal/grid.h"
#include "ui/terminal/request.h"

typedef struct {
    size_t cursor, top;
    int height; /* as last drawn */
} List;

/* Rows that a request moves by, downwards, in a window of this height; 0 for other requests. */
int64_t list_distance(Request request, int height);

/* Returns false, and does nothing, unless the request is a vertical movement. */
bool list_move(List *list, size_t count, Request request);

/* Call before drawing rows from `top`: scrolls so that the cursor is in view. */
void list_fit(List *list, size_t count, int height);

/* Moves to a row, and centres it if it is out of view. */
void list_jump(List *list, size_t row);

/* Moves to the row drawn at `y`. Returns whether the cursor was there already. */
bool list_click(List *list, size_t count, int y);

typedef enum {
    SEEK_BEGIN, /* the prompt opens: remember the place */
    SEEK_BEST,  /* the text changed: start from the remembered place again */
    SEEK_CANCEL,
    SEEK_NEXT,
    SEEK_PREVIOUS,
} Seek;

/* Moves to a row that matches, wrapping around; the best is the first. `before` is for the place
 * where the search began. Returns whether there is one. */
bool list_seek(List *list, List *before, size_t count, Seek seek,
               bool (*matches)(const void *context, size_t row), const void *context);

/* Marks the cursor's row: an arrow in column 0, and the cursor's style from `from` up to `to`.
 * Highlighting no more than the name keeps a cursor move cheap on a slow link. */
void list_draw_cursor(Canvas canvas, int y, int from, int to);
