/* The numbers that start a view's rows. A view names its columns in a table. */
#pragma once

#include "ui/browser/browser.h"

typedef enum {
    CELL_END,
    CELL_AMOUNT, /* as a percentage, samples or weight, whichever the user chose */
    CELL_HEAT,   /* the same, coloured by its share */
    CELL_BAR,
    CELL_CHANGE,
    CELL_SIDE, /* of a diff: the weight or the share, whichever it compares */
    CELL_GAP,
} CellKind;

typedef struct {
    CellKind kind;
    const char *heading;
    Part part;     /* a bar and the columns of a diff follow ViewColumns.part instead */
    size_t column; /* of the analysis */
    int room;      /* the least width of the screen that shows it */
} ViewColumn;

/* In a diff, those that compare `part` take the place of `list`; with --columns, `part` of each. */
typedef struct {
    const ViewColumn *list; /* ends with CELL_END */
    Part part;              /* what the rows are ranked by */
    bool marks_order;       /* in the heading of that part */
    const Values *wholes;   /* whose totals are 100% in the further columns; NULL for all samples */
} ViewColumns;

extern const ViewColumn total_and_self_columns[], share_columns[];

void columns_draw_headings(Pen *pen, const Browser *browser, ViewColumns columns);

/* `whole` is the first column's 100%. */
void columns_draw(Pen *pen, const Browser *browser, ViewColumns columns, const Values *values,
                  Amount whole);

/* An amount as a CELL_AMOUNT shows it: of any column, or of the first. */
NumberText column_amount_text(const Browser *browser, size_t column, Amount amount, Amount whole);
NumberText amount_text(const Browser *browser, Amount amount, Amount whole);

/* "+15.0%", or "≈+0.1%" within the noise. */
NumberText change_text(Change change);
Style change_style(Change change);
