/* The columns of numbers that start a text report's rows, and the same values in JSON. */
#pragma once

#include "output/report/page.h"

typedef enum {
    NUMBER_PERCENT,
    NUMBER_SAMPLES,
    NUMBER_SIDE, /* of a diff: the weight or the share, whichever it compares */
    NUMBER_CHANGE,
    NUMBER_NOISE,
} NumberKind;

/* A list of these ends with a NULL heading. */
typedef struct {
    const char *heading;
    int width; /* negative to align left */
    NumberKind kind;
    Part part;
    size_t column; /* of the analysis */
} ReportColumn;

/* The view's own columns; in a diff, those that compare `part`. */
const ReportColumn *columns_choose(const Page *page, const ReportColumn *own, Part part);

/* `names` heads what follows the numbers. */
void columns_write_heading(const Page *page, const ReportColumn *columns, const char *names);

/* `whole` is the first column's 100%. */
void columns_write(const Page *page, const ReportColumn *columns, const Values *values,
                   Amount whole);

/* For the row that stands for those left out: fills in only the first column's `part`. */
void columns_write_rest(const Page *page, const ReportColumn *columns, Part part, Amount rest,
                        Amount whole);

/* An amount, or in a diff a change. With --columns, those follow the total. */
void json_values(const Page *page, const char *key, const Values *values, Part part, Amount whole);
void json_change(const Page *page, const char *key, Change change);
