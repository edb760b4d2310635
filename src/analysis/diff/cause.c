#include "analysis/diff/cause.h"

#include "analysis/tree/links.h"
#include "base/memory.h"
#include "names/package.h"

#include <math.h>

static const double least_noise_shown = 1;

/* By label, then by column. */
typedef Amount Sides[2];

/* The label whose change is largest, of those beyond noise. By weight it must go the way of the
 * total. By share the total may mean nothing, so it only settles a near tie. */
static LabelId most_changed(const Analysis *joined, Sides *amounts, Change *largest)
{
    const Diff *diff = joined->diff;
    double against = diff->basis == DIFF_BY_WEIGHT && diff->total.significant ? 0 : 0.8, best = 0;
    bool grew = diff->total.percent > 0 || !diff->total.significant;
    LabelId found = 0;
    EACH_ID (id, &joined->labels) {
        Change change =
            change_measure(amounts[id][COLUMN_OLD], amounts[id][COLUMN_NEW], &diff->functions);
        double size = fabs(change.percent) * ((change.percent > 0) == grew ? 1 : against);
        if (change.significant && size > best) {
            best = size;
            found = id;
            *largest = change;
        }
    }
    return found;
}

static void find_function(const Analysis *joined, const LinkId *owners, Cause *cause)
{
    const Link *links = joined->links.items;
    AUTO_FREE Sides *owned = NEW_ARRAY(Sides, joined->labels.count);
    const Amount *selves = links_selves(joined);
    EACH_ID (id, &joined->links)
        amount_add(&owned[links[owners[id]].label][link_column(joined, id)], selves[id]);
    cause->label = most_changed(joined, owned, &cause->change);
    if (!cause->label)
        return;

    AUTO_FREE Sides *called = NEW_ARRAY(Sides, joined->labels.count);
    AUTO_FREE LabelId *callees = NEW_ARRAY(LabelId, joined->links.count);
    EACH_ID (id, &joined->links)
        if (owners[id] != id && links[owners[id]].label == cause->label)
            callees[id] =
                links[id].parent == owners[id] ? links[id].label : callees[links[id].parent];
    EACH_ID (id, &joined->links)
        amount_add(&called[callees[id]][link_column(joined, id)], selves[id]);
    Change part = {0};
    LabelId callee = most_changed(joined, called, &part);
    cause->callee = part.percent / cause->change.percent > 0.5 ? callee : 0;
}

/* By link: the nearest link at or above it that is the user's function, or 0. The caller frees. */
static LinkId *find_owners(const Analysis *joined)
{
    LinkId *owners = NEW_ARRAY(LinkId, joined->links.count);
    EACH_ID (id, &joined->links) {
        const Link *link = &joined->links.items[id];
        const Label *label = &joined->labels.items[link->label];
        bool is_mine = label->kind == LABEL_FUNCTION && label->origin == ORIGIN_MINE &&
                       !(link->marks & MARK_OUTSIDE);
        owners[id] = is_mine ? id : owners[link->parent];
    }
    return owners;
}

static uint64_t elapsed(const Analysis *side)
{
    if (shape_has_range(&side->shape) || side->shape.recordings.count)
        return 0;
    uint64_t sum = 0;
    EACH_ID (id, &side->profile->recordings)
        sum += MIN(side->profile->recordings.items[id].duration, UINT64_MAX - sum);
    return sum;
}

static int largest_first(const void *left, const void *right)
{
    const KindChange *a = left, *b = right;
    int order = COMPARE(fabs(b->change.percent), fabs(a->change.percent));
    return order ? order : COMPARE(a->kind, b->kind);
}

static void compare_kinds(const Diff *diff, Cause *cause)
{
    SCOPED(costs_free) Costs old = costs_collect(diff->old), new = costs_collect(diff->new);
    Yardstick yardstick =
        yardstick_new(diff->basis, &diff->old->selection, &diff->new->selection, COST_KIND_COUNT);
    for (CostKind kind = COST_NONE + 1; kind < COST_KIND_COUNT; kind++)
        if (old.kinds[kind].samples || new.kinds[kind].samples)
            vec_push(
                &cause->kinds,
                (KindChange){kind, change_measure(old.kinds[kind], new.kinds[kind], &yardstick)});
    vec_sort(&cause->kinds, largest_first);
}

Cause cause_find(const Analysis *joined)
{
    const Diff *diff = joined->diff;
    Cause cause = {0};
    AUTO_FREE LinkId *owners = find_owners(joined);
    find_function(joined, owners, &cause);
    if (elapsed(diff->old) && elapsed(diff->new)) {
        cause.old_elapsed = elapsed(diff->old);
        cause.new_elapsed = elapsed(diff->new);
    }
    compare_kinds(diff, &cause);
    cause.recompiled = recompilations_find(joined, owners);
    return cause;
}

void cause_free(Cause *cause)
{
    vec_free(&cause->kinds);
    vec_free(&cause->recompiled);
}

static void describe_function(const Analysis *joined, const Cause *cause, Buffer *out)
{
    const Label *label = &joined->labels.items[cause->label];
    const Function *function = &joined->profile->functions.items[label->function];
    buffer_format(out, "cause: %+.1f%% in %s", cause->change.percent, label->name);
    if (function->file && function->line && !text_ends_with(label->name, "}")) {
        buffer_add(out, " (");
        package_append_file(out, joined->profile->files.items[function->file].path);
        buffer_format(out, ":%u)", function->line);
    }
    if (cause->callee)
        buffer_format(out, ", mostly under %s", joined->labels.items[cause->callee].name);
    buffer_add_char(out, '\n');
}

static void describe_kinds(const Cause *cause, Buffer *out)
{
    size_t start = out->length;
    VEC_EACH (row, &cause->kinds)
        if (row->change.significant || fabs(row->change.percent) >= least_noise_shown)
            buffer_format(out, "%s%s %+.1f%%%s",
                          out->length > start ? ", " : "costs: ", cost_kind_name(row->kind),
                          row->change.percent, row->change.significant ? "" : " (noise)");
    buffer_add(out, out->length > start ? "\n" : "");
}

void cause_describe(const Analysis *joined, const Cause *cause, Buffer *out)
{
    if (cause->label)
        describe_function(joined, cause, out);
    VEC_EACH (row, &cause->recompiled)
        buffer_format(out, "compiler: %s is %s\n", joined->labels.items[row->label].name,
                      recompilation_words(row->kind));
    describe_kinds(cause, out);
    if (cause->old_elapsed)
        buffer_format(out, "elapsed: from %s to %s, %+.1f%%\n",
                      text_duration(cause->old_elapsed).text,
                      text_duration(cause->new_elapsed).text,
                      100 * ((double)cause->new_elapsed / (double)cause->old_elapsed - 1));
}
