#include "analysis/columns/ratio.h"

#include "analysis/columns/column_set.h"
#include "analysis/select/event.h"

#include <stdio.h>

/* Each event has up to two spellings. */
static const struct {
    RatioKind kind;
    const char *above[2], *below[2];
} recipes[] = {
    {{"ipc", "IPC", "instructions a cycle", false}, {"instructions"}, {"cycles", "cpu-cycles"}},
    {{"cache_miss_rate", "Cache", "cache references that miss", true},
     {"cache-misses"},
     {"cache-references"}},
    {{"branch_miss_rate", "Branch", "branches that are mispredicted", true},
     {"branch-misses"},
     {"branches", "branch-instructions"}},
    {{"l1d_miss_rate", "L1d", "loads that miss the first-level cache", true},
     {"L1-dcache-load-misses"},
     {"L1-dcache-loads"}},
    {{"llc_miss_rate", "LLC", "loads from the last-level cache that miss", true},
     {"LLC-load-misses"},
     {"LLC-loads"}},
    {{"dtlb_miss_rate", "dTLB", "loads that miss the TLB", true},
     {"dTLB-load-misses"},
     {"dTLB-loads"}},
};
_Static_assert(COUNT_OF(recipes) <= MOST_RATIOS, "each recipe gives at most one ratio");

/* Its event if it is one of these and the column holds its periods, in all recordings. */
static const Event *counted(const Analysis *analysis, size_t column, const char *const names[2])
{
    const Selection *selection = analysis_selection(analysis, column);
    const Event *event = &analysis->profile->events.items[selection->event];
    const Shape *own = &analysis->columns.items[column].source->shape;
    bool fits = event_has_base(event, names[0]) || (names[1] && event_has_base(event, names[1]));
    /* Text without periods weighs each sample as 1, and a ratio of samples means nothing. */
    return fits && own->weight == WEIGHT_PERIOD && !selection->is_weighed &&
                   selection->all.weight != selection->all.samples
               ? event
               : NULL;
}

/* Whether the same recordings have samples of both. */
static bool ran_together(const Analysis *analysis, size_t above, size_t below)
{
    return analysis_selection(analysis, above)->recordings ==
           analysis_selection(analysis, below)->recordings;
}

static bool find_pair(const Analysis *analysis, size_t recipe, Ratio *ratio)
{
    for (size_t above = 0; above < analysis->columns.count; above++) {
        const Event *one = counted(analysis, above, recipes[recipe].above);
        for (size_t below = 0; one && below < analysis->columns.count; below++) {
            const Event *other = counted(analysis, below, recipes[recipe].below);
            if (other && events_share_scope(one, other) && ran_together(analysis, above, below)) {
                *ratio = (Ratio){&recipes[recipe].kind, above, below};
                return true;
            }
        }
    }
    return false;
}

Ratios ratios_find(const Analysis *analysis)
{
    Ratios ratios = {0};
    for (size_t at = 0; column_set_is(analysis) && at < COUNT_OF(recipes); at++)
        ratios.count += find_pair(analysis, at, &ratios.items[ratios.count]);
    return ratios;
}

bool ratio_measure(const Analysis *analysis, Ratio ratio, const Values *values, Part part,
                   double *result)
{
    Amount above = values_amount(values, ratio.above, part);
    Amount below = values_amount(values, ratio.below, part);
    uint32_t above_scale = analysis_selection(analysis, ratio.above)->scale;
    uint32_t below_scale = analysis_selection(analysis, ratio.below)->scale;
    if (MIN(above.samples / above_scale, below.samples / below_scale) < RATIO_LEAST_SAMPLES ||
        !below.weight)
        return false;
    *result = (double)above.weight / above_scale / ((double)below.weight / below_scale);
    return true;
}

NumberText ratio_text(const Analysis *analysis, Ratio ratio, const Values *values, Part part)
{
    NumberText text = {""};
    double value;
    if (!ratio_measure(analysis, ratio, values, part, &value))
        return text;
    if (ratio.kind->is_share)
        snprintf(text.text, sizeof text.text, "%.*f%%", value < 10, 100 * value);
    else
        snprintf(text.text, sizeof text.text, "%.2f", value);
    return text;
}
