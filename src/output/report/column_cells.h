/* The columns of --columns and their ratios, as text and as JSON. */
#pragma once

#include "analysis/columns/column_set.h"
#include "output/report/page.h"

/* Each column's 100%. */
typedef struct {
    Amount lead;
    const Values *others; /* their totals; NULL for all of each column's samples */
} Wholes;

/* A view's text shows one part of each column: the one that its rows are ranked by. */
Part column_cells_part(const Page *page);

/* Both append cells that end in a space. With `lead_only` the other cells are empty. */
void column_cells_head(const Analysis *analysis, Buffer *out);
void column_cells_add(const Analysis *analysis, const Values *values, Part part, Wholes wholes,
                      bool lead_only, Buffer *out);

/* The rest do nothing without --columns. */

/* Appends a line for each column and ratio, to say what its heading stands for. */
void column_cells_describe(const Analysis *analysis, Part part, Buffer *out);

/* A row's `columns` and `ratios`. */
void column_cells_json(Json *json, const Analysis *analysis, const Values *values, Wholes wholes);

/* A report's `columns` and `sorted_by`. */
void column_cells_json_heading(Json *json, const Analysis *analysis);
