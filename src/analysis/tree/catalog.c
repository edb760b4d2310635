#include "analysis/tree/catalog.h"

#include "analysis/tree/links.h"
#include "analysis/tree/suspicion.h"
#include "base/memory.h"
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

enum {
    LOOK_AHEAD = 16
};

/* Leaves each `first` after the stack's own totals, where place_totals counts it back. */
static Extent *find_extents(const Profile *profile, bool skips)
{
    const Stack *stacks = profile->stacks.items;
    /* Until a stack is placed, `first` counts its own totals and `end` those further down. */
    Extent *extents = NEW_ARRAY(Extent, profile->stacks.count);
    EACH_ID (id, &profile->totals)
        extents[profile->totals.items[id].stack].first++;
    AUTO_FREE bool *drops = NEW_ARRAY(bool, profile->edges.count);
    for (Id id = 0; skips && id < profile->edges.count; id++)
        drops[id] = profile->edges.items[id].dropped;
    for (Id id = (Id)profile->stacks.count - 1; id > 0; id--)
        extents[stack_base(profile, id, drops[stacks[id].edge])].end +=
            extents[id].first + extents[id].end;
    extents[0].end = extents[0].first;
    EACH_ID (id, &profile->stacks) {
        uint32_t *next = &extents[stack_base(profile, id, drops[stacks[id].edge])].end;
        uint32_t after_own = *next + extents[id].first;
        *next = after_own + extents[id].end;
        extents[id] = (Extent){after_own, after_own};
    }
    return extents;
}

static TotalKey *place_totals(const Profile *profile, Extent *extents)
{
    const StackTotal *totals = profile->totals.items;
    TotalKey *keys = memory_alloc(profile->totals.count, sizeof *keys);
    keys[profile->totals.count - 1] = (TotalKey){0};
    for (Id id = (Id)profile->totals.count - 1; id > 0; id--) {
        if (id > 2 * LOOK_AHEAD) {
            __builtin_prefetch(&extents[totals[id - 2 * LOOK_AHEAD].stack]);
            __builtin_prefetch(&keys[extents[totals[id - LOOK_AHEAD].stack].first - 1]);
        }
        keys[--extents[totals[id].stack].first] =
            (TotalKey){id, totals[id].stack, totals[id].thread};
    }
    return keys;
}

const StackOrder *catalog_order(const Analysis *analysis)
{
    bool skips = catalog_skips_parents(analysis);
    StackOrder *order = &analysis->cache->catalog->orders[skips];
    if (!order->extents) {
        order->extents = find_extents(analysis->profile, skips);
        order->totals = place_totals(analysis->profile, order->extents);
    }
    return order;
}

static void fill_order(void *analysis)
{
    catalog_order(analysis);
}

static void fill_suspicions(void *context)
{
    const Analysis *analysis = context;
    analysis->cache->catalog->suspicions = find_suspicions(analysis->profile);
}

static void fill_rest(void *context)
{
    const Analysis *analysis = context;
    analysis->cache->catalog->short_names = short_names_new(analysis->profile);
    analysis->cache->catalog->frame_count = profile_frame_count(analysis->profile);
}

void catalog_start(Analysis *analysis, ThreadPool *pool)
{
    const Profile *profile = analysis->profile;
    Catalog *catalog = analysis->cache->catalog = NEW(Catalog);
    catalog->users = 1;
    VEC_EACH (edge, &profile->edges)
        catalog->drops_frames |= edge->dropped != 0;
    pool->limit = profile_jobs(profile) - 1;
    thread_pool_add(pool, (PoolJob){fill_order, analysis, true});
    thread_pool_add(pool, (PoolJob){fill_suspicions, analysis, true});
    thread_pool_add(pool, (PoolJob){fill_rest, analysis, true});
}
