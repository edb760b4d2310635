/* A list of functions, modules, files or lines, with a cursor. All zero is empty. */
#pragma once

#include "ui/browser/cells.h"
#include "ui/widgets/list.h"

typedef struct {
    FlatRows rows;
    List list;
    int scroll;
    FlatOrder order;
    const Values *wholes; /* as in ViewColumns */
} Table;

/* Fills in what differs between tables. `end` comes with the row's name, style and place, and
 * `pen` stands where the name will go. `text` is for the callback to keep texts in. */
typedef void RowStyler(const Browser *browser, const Table *table, size_t row, Pen *pen,
                       RowEnd *end, Buffer *text);

/* `styler` may be NULL. Percentages are of `whole`. */
void table_draw(Table *table, const Browser *browser, Canvas canvas, const char *caption,
                Amount whole, RowStyler *styler);

/* Moving and scrolling. Returns false for other requests. */
bool table_handle(Table *table, Request request);

/* Puts the cursor on the first row. */
void table_sort(Table *table, FlatOrder order);

/* The row that the cursor was on in the superseded snapshot, as a subject of the newer one. Without
 * such a row, its analysis is NULL. */
Subject table_held_row(const Table *table, const Browser *browser);

/* NULL in an empty table. */
const FlatRow *table_selected(const Table *table);

/* These serve as the operations of a view whose state starts with its Table. */
Subject table_subject(Browser *browser, void *state);
RowList table_rows(void *state);
void table_release(void *state);
