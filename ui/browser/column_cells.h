/* The numbers that start a row when events or recordings stand side by side. */
#pragma once

#include "analysis/columns/column_set.h"
#include "ui/browser/browser.h"

typedef struct {
    const Values *values; /* NULL for the headings */
    Part part;
    bool has_self;        /* the sorted column's self follows, where there is room */
    Amount whole;         /* the sorted column's 100% */
    const Values *wholes; /* whose totals are the others' 100%; NULL for all their samples */
} CellRow;

/* Draws as many as leave room for names, and always the column that the rows are sorted by. */
void column_cells_draw(Pen *pen, const Browser *browser, CellRow row);
