#include "analysis/columns/column_set.h"

#include "analysis/columns/column_plan.h"
#include "analysis/diff/join.h"
#include "analysis/tree/links.h"
#include "base/memory.h"

/* An earlier column with the same samples spares a time range another scan. */
static const Analysis *lender_for(const Shape *shape, const Analysis *joined,
                                  const Analysis *previous)
{
    for (size_t at = 0; previous && at < previous->columns.count; at++) {
        const Analysis *source = previous->columns.items[at].source;
        if (selection_is_same(&source->shape, shape) &&
            (!joined || joined->profile == source->profile))
            return source;
    }
    return joined ? joined : previous;
}

static void add_source(Analysis *joined, Analysis *source, char *name)
{
    AUTO_FREE LabelId *labels = labels_adopt(joined, source);
    join_add(joined, source, labels, 0, 0);
    vec_last(&joined->columns).name = name;
    for (size_t at = 0; at < source->shape.steps.count; at++)
        joined->cache->steps_used[at] |= source->cache->steps_used[at];
}

Error *column_set_new(Profile *profile, const Shape *shape, const Analysis *previous,
                      const Progress *progress, Analysis **result)
{
    SCOPED(column_plan_free) ColumnPlan plan = {0};
    TRY(column_plan_build(profile, shape, &plan));
    if (!plan.columns.count)
        return analysis_new(profile, shape, previous, progress, result);

    AUTO_ANALYSIS Analysis *joined = NULL;
    for (size_t column = 0; column < plan.columns.count; column++) {
        size_t position = !column ? plan.lead : column - (column <= plan.lead);
        AUTO_SHAPE Shape own = shape_copy(shape);
        column_plan_narrow(&plan, position, profile, &own);
        Analysis *source = NULL;
        TRY(analysis_new(profile, &own, lender_for(&own, joined, previous), progress, &source));
        if (!joined) {
            joined = join_start(source);
            joined->cache->steps_used = NEW_ARRAY(bool, shape->steps.count + 1);
        }
        add_source(joined, source, column_plan_name(&plan, position, profile));
        if (joined->links.count >= LIMIT_SHOWN_FRAMES)
            return error_new("the columns have more than %s distinct frames; show fewer",
                             text_count(LIMIT_SHOWN_FRAMES).text);
    }
    shape_free(&joined->shape);
    joined->shape = shape_copy(shape);
    joined->lead_position = plan.lead;
    join_finish(joined);
    *result = joined;
    joined = NULL;
    return NULL;
}
