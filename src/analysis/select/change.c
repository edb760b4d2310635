#include "analysis/select/change.h"

#include <math.h>

static const double false_alarm_rate = 0.01;

static double noise_deviations(size_t rows)
{
    double low = 0, high = 10;
    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;
        if (erfc(middle / M_SQRT2) * (double)MAX(rows, 1) > false_alarm_rate)
            low = middle;
        else
            high = middle;
    }
    return high;
}

Yardstick yardstick_new(DiffBasis basis, const Selection *old, const Selection *new, size_t rows)
{
    return (Yardstick){basis,      old->sum,   new->sum,   old->scale,
                       new->scale, old->grain, new->grain, noise_deviations(rows)};
}

/* One side of a change, in percent. */
typedef struct {
    double value;
    double step; /* what one sample adds */
} Side;

/* Spans of wall time are measured, so one long wait is no less certain than many short ones. Only
 * the sampling of the CPU blurs where that time went. */
static Side side_of(Amount row, Amount whole, double scale, double grain, double unit)
{
    Amount typical = row.samples ? row : whole;
    double step = typical.samples ? (double)typical.weight / (double)typical.samples : 0;
    step = grain > 0 ? grain : step;
    return unit > 0 ? (Side){100 * (double)row.weight / scale / unit, 100 * step / unit}
                    : (Side){0};
}

/* Samples are counted as Poisson arrivals. If nothing changed, both sides estimate one value,
 * which the side with the finer steps knows better; the variance is that value times the steps. */
static double deviation_of(Side old, Side new, DiffBasis basis)
{
    double steps = old.step + new.step;
    if (old.step <= 0 || new.step <= 0)
        return sqrt((old.value + new.value) * steps);
    double common = (old.value * new.step + new.value *old.step) / steps;
    double rest = basis == DIFF_BY_SHARE ? fmax(1 - common / 100, 0) : 1;
    return sqrt(common * rest * steps);
}

Change change_measure(Amount before, Amount after, const Yardstick *yardstick)
{
    double old_unit = (double)yardstick->old.weight / yardstick->old_scale;
    double new_unit = yardstick->basis == DIFF_BY_SHARE
                          ? (double)yardstick->new.weight / yardstick->new_scale
                          : old_unit;
    Side old =
        side_of(before, yardstick->old, yardstick->old_scale, yardstick->old_grain, old_unit);
    Side new = side_of(after, yardstick->new, yardstick->new_scale, yardstick->new_grain, new_unit);
    double percent = new.value - old.value;
    /* One more step, as counts are whole: without it rare functions raise false alarms. */
    double noise =
        yardstick->deviations * deviation_of(old, new, yardstick->basis) + fmax(old.step, new.step);
    return (Change){before, after, percent, noise, fabs(percent) > noise};
}

static int tier_of(const Change *change)
{
    return !change->significant ? 2 : change->percent < 0;
}

int change_compare(const Change *left, const Change *right)
{
    int tier = tier_of(left);
    if (tier != tier_of(right))
        return COMPARE(tier, tier_of(right));
    return tier == 1 ? COMPARE(left->percent, right->percent)
                     : COMPARE(right->percent, left->percent);
}
