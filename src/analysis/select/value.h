/* What a node or a row holds: an amount in each of its analysis's columns (see join.h). */
#pragma once

#include "analysis/select/change.h"

typedef enum {
    PART_TOTAL,
    PART_SELF
} Part;

typedef struct {
    Amount total, self;
} Value;

static inline void value_add(Value *value, Part part, Amount amount)
{
    amount_add(part == PART_SELF ? &value->self : &value->total, amount);
}

/* The first column's value is held here, so that one column needs no other memory. */
typedef struct {
    Amount total, self;
    const Value *others;        /* the other columns'; NULL stands for zeros */
    const Yardstick *yardstick; /* measures the change; NULL but in a diff */
} Values;

static inline Amount values_amount(const Values *values, size_t column, Part part)
{
    if (!column)
        return part == PART_SELF ? values->self : values->total;
    Value value = values->others ? values->others[column - 1] : (Value){{0}, {0}};
    return part == PART_SELF ? value.self : value.total;
}

/* The column that a diff derives from its two. */
Change values_change(const Values *values, Part part);

/* Negative if `left` comes first: the heavier in the first column, then in the second; or in a diff
 * by change. */
int values_compare(const Values *left, const Values *right, Part part);
