#include "analysis/tree/catalog.h"

#include "analysis/tree/links.h"
#include "analysis/tree/suspicion.h"
#include "base/memory.h"
#include "base/os/parallel.h"
#include "profile/stack_walk.h"
#include "profile/validate.h"

void catalog_free(Catalog *catalog)
{
    short_names_free(&catalog->short_names);
    for (size_t style = 0; style < SHAPE_NAMES_COUNT; style++)
        free(catalog->merged_with[style]);
    for (size_t at = 0; at < COUNT_OF(catalog->orders); at++) {
        free(catalog->orders[at].extents);
        free(catalog->orders[at].totals);
    }
    free(catalog->suspicions);
    free(catalog);
}

bool catalog_skips_parents(const Analysis *analysis)
{
    return analysis->shape.stacks == STACKS_REPAIRED && analysis->cache->catalog->drops_frames;
}

static Extent *find_extents(const Profile *profile, bool skips)
{
    /* `end` counts a stack's descendants until it is placed, and then the places handed out. */
    Extent *extents = NEW_ARRAY(Extent, profile->stacks.count);
    for (Id id = (Id)profile->stacks.count - 1; id > 0; id--)
        extents[stack_base(profile, id, skips)].end += extents[id].end + 1;
    extents[0].end = 1;
    EACH_ID (id, &profile->stacks) {
        uint32_t *next = &extents[stack_base(profile, id, skips)].end, first = *next;
        *next += extents[id].end + 1;
        extents[id] = (Extent){first, first + 1};
    }
    return extents;
}

static TotalKey *sort_totals(const Profile *profile, const Extent *extents)
{
    AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, profile->stacks.count + 1);
    TotalKey *keys = NEW_ARRAY(TotalKey, profile->totals.count);
    AUTO_FREE uint32_t *places = memory_alloc(profile->totals.count, sizeof *places);
    EACH_ID (id, &profile->totals) {
        places[id] = extents[profile->totals.items[id].stack].first;
        starts[places[id] + 1]++;
    }
    EACH_ID (place, &profile->stacks)
        starts[place] += starts[place - 1];
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        keys[starts[places[id]]++] = (TotalKey){id, total->stack, total->thread};
    }
    return keys;
}

const StackOrder *catalog_order(const Analysis *analysis)
{
    bool skips = catalog_skips_parents(analysis);
    StackOrder *order = &analysis->cache->catalog->orders[skips];
    if (!order->extents) {
        order->extents = find_extents(analysis->profile, skips);
        order->totals = sort_totals(analysis->profile, order->extents);
    }
    return order;
}

static void fill_half(void *context, size_t half, unsigned worker)
{
    (void)worker;
    const Analysis *analysis = context;
    Catalog *catalog = analysis->cache->catalog;
    if (!half) {
        catalog_order(analysis);
        return;
    }
    catalog->short_names = short_names_new(analysis->profile);
    catalog->suspicions = find_suspicions(analysis->profile);
    catalog->frame_count = profile_frame_count(analysis->profile);
}

void catalog_start(Analysis *analysis)
{
    enum {
        STACKS_WORTH_A_THREAD = 50000
    };
    const Profile *profile = analysis->profile;
    Catalog *catalog = analysis->cache->catalog = NEW(Catalog);
    catalog->users = 1;
    VEC_EACH (edge, &profile->edges)
        catalog->drops_frames |= edge->dropped != 0;
    parallel_for(2, profile->stacks.count < STACKS_WORTH_A_THREAD ? 1 : parallel_cores(), fill_half,
                 analysis);
}
