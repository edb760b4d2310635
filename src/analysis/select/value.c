#include "analysis/select/value.h"

Change values_change(const Values *values, Part part)
{
    return change_measure(values_amount(values, COLUMN_OLD, part),
                          values_amount(values, COLUMN_NEW, part), values->yardstick);
}

int values_compare(const Values *left, const Values *right, Part part)
{
    if (!left->yardstick) {
        size_t column = values_amount(right, 0, part).weight == values_amount(left, 0, part).weight;
        return COMPARE(values_amount(right, column, part).weight,
                       values_amount(left, column, part).weight);
    }
    Change one = values_change(left, part), other = values_change(right, part);
    int order = COMPARE(other.old.samples || other.new.samples, one.old.samples || one.new.samples);
    return order ? order : change_compare(&one, &other);
}
