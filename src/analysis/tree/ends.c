#include "analysis/tree/ends.h"

#include "analysis/tree/catalog.h"
#include "base/memory.h"

enum {
    LOOK_AHEAD = 16
};

typedef struct {
    const Profile *profile;
    LabelId *by_thread, *by_tags;
} Groups;

static inline LabelId group_of(const Groups *groups, const TotalKey *key)
{
    return groups->by_tags ? groups->by_tags[groups->profile->totals.items[key->total].tags]
                           : groups->by_thread[key->thread];
}

/* Lists every total, as yet without an amount. */
static uint32_t *sort_by_group(Analysis *analysis)
{
    AUTO_FREE LabelId *by_thread = labels_for_groups(analysis);
    AUTO_FREE LabelId *by_tags = labels_for_tags(analysis);
    Groups groups = {analysis->profile, by_thread, by_tags};
    const TotalKey *keys = catalog_order(analysis)->totals;
    uint32_t *stops = NEW_ARRAY(uint32_t, analysis->labels.count + 1);
    for (const TotalKey *key = keys; key->total; key++)
        stops[group_of(&groups, key) + 1]++;
    for (size_t label = 0; label < analysis->labels.count; label++)
        stops[label + 1] += stops[label];
    End *ends = analysis->ends = memory_alloc(analysis->profile->totals.count, sizeof(End));
    for (const TotalKey *key = keys; key->total; key++)
        ends[stops[group_of(&groups, key)]++] = (End){.total = key->total, .stack = key->stack};
    return stops;
}

uint32_t *ends_list(Analysis *analysis, const Pieces *pieces)
{
    uint32_t *stops = sort_by_group(analysis);
    const Amount *amounts = analysis->selection.amounts;
    size_t total_count = analysis->profile->totals.count;
    uint32_t *places = analysis->total_places = NEW_ARRAY(uint32_t, total_count);
    End *ends = analysis->ends;
    Amount sum = {0};
    uint32_t count = 0;
    for (size_t label = 0, at = 0; label < analysis->labels.count; stops[label++] = count)
        for (; at < stops[label]; at++) {
            __builtin_prefetch(&amounts[ends[MIN(at + LOOK_AHEAD, total_count - 2)].total]);
            Id total = ends[at].total, stack = ends[at].stack;
            if (!amounts[total].samples || !pieces_keep(pieces, stack))
                continue;
            ends[count++] = (End){total, stack, sum};
            places[total] = count;
            amount_add(&sum, amounts[total]);
        }
    ends[count] = (End){.before = sum};
    analysis->end_count = count;
    return stops;
}
