/* What a shape's --columns and --sort-by mean in one profile. */
#pragma once

#include "analysis/select/selection.h"

enum {
    LIMIT_COLUMNS = 64
};

/* A column is of one event, or of one recording. */
typedef struct {
    Id event, recording;
    const char *part; /* the name of an EventPart, or NULL */
} PlannedColumn;

typedef struct {
    VEC(PlannedColumn) columns; /* from left to right; empty if the shape asks for none */
    size_t lead;                /* the one that rows are sorted by */
} ColumnPlan;

/* The plan needs column_plan_free on failure too. */
MUST_USE Error *column_plan_build(const Profile *profile, const Shape *shape, ColumnPlan *plan);
void column_plan_free(ColumnPlan *plan);

/* Turns the plan's shape into that of one column alone. */
void column_plan_narrow(const ColumnPlan *plan, size_t column, const Profile *profile,
                        Shape *shape);

/* Unlike that of any other column, and what --sort-by knows it by. The caller frees. */
char *column_plan_name(const ColumnPlan *plan, size_t column, const Profile *profile);

/* Gives a shape that names no event a column for each, if the profile has several. Wall
 * time gets itself and its two halves instead. */
void column_plan_suggest(const Profile *profile, Shape *shape);
