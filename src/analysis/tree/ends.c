#include "analysis/tree/ends.h"

#include "analysis/tree/catalog.h"
#include "base/memory.h"

enum {
    LOOK_AHEAD = 16
};

/* Lists them in the order of their stacks alone, with their own amounts. Returns their groups. */
static LabelId *pick(Analysis *analysis, const Pieces *pieces)
{
    const Profile *profile = analysis->profile;
    AUTO_FREE LabelId *by_thread = labels_for_groups(analysis);
    AUTO_FREE LabelId *by_tags = labels_for_tags(analysis);
    const Amount *amounts = analysis->selection.amounts;
    const TotalKey *keys = catalog_order(analysis)->totals;
    size_t key_count = profile->totals.count - 1, count = 0;
    LabelId *groups = memory_alloc(key_count, sizeof *groups);
    End *ends = analysis->ends = memory_alloc(key_count + 1, sizeof *ends);
    for (size_t at = 0; at < key_count; at++) {
        __builtin_prefetch(&amounts[keys[MIN(at + LOOK_AHEAD, key_count)].total]);
        TotalKey key = keys[at];
        if (!amounts[key.total].samples || !pieces_keep(pieces, key.stack))
            continue;
        groups[count] =
            by_tags ? by_tags[profile->totals.items[key.total].tags] : by_thread[key.thread];
        ends[count++] = (End){key.total, key.stack, amounts[key.total]};
    }
    analysis->end_count = count;
    return groups;
}

static uint32_t *sort_by_group(Analysis *analysis, const LabelId *groups)
{
    size_t count = analysis->end_count;
    uint32_t *stops = NEW_ARRAY(uint32_t, analysis->labels.count + 1);
    bool is_sorted = true;
    for (size_t at = 0; at < count; at++) {
        stops[groups[at] + 1]++;
        is_sorted &= groups[at] == groups[0];
    }
    for (size_t label = 0; label < analysis->labels.count; label++)
        stops[label + 1] += stops[label];
    if (is_sorted) {
        stops[count ? groups[0] : 0] = (uint32_t)count;
        return stops;
    }
    AUTO_FREE End *unsorted = analysis->ends;
    analysis->ends = memory_alloc(count + 1, sizeof(End));
    for (size_t at = 0; at < count; at++)
        analysis->ends[stops[groups[at]]++] = unsorted[at];
    return stops;
}

uint32_t *ends_list(Analysis *analysis, const Pieces *pieces)
{
    AUTO_FREE LabelId *groups = pick(analysis, pieces);
    uint32_t *stops = sort_by_group(analysis, groups);
    End *ends = analysis->ends;
    analysis->total_places = NEW_ARRAY(uint32_t, analysis->profile->totals.count);
    Amount sum = {0};
    for (uint32_t at = 0; at < analysis->end_count; at++) {
        Amount own = ends[at].before;
        ends[at].before = sum;
        amount_add(&sum, own);
        analysis->total_places[ends[at].total] = at + 1;
    }
    ends[analysis->end_count] = (End){.before = sum};
    return stops;
}
