#include "analysis/tree/catalog.h"

#include "analysis/tree/suspicion.h"
#include "base/memory.h"

static TotalKey *sort_by_stack(const Profile *profile)
{
    AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, profile->stacks.count + 1);
    EACH_ID (id, &profile->totals)
        starts[profile->totals.items[id].stack + 1]++;
    EACH_ID (id, &profile->stacks)
        starts[id] += starts[id - 1];
    TotalKey *keys = NEW_ARRAY(TotalKey, profile->totals.count);
    EACH_ID (id, &profile->totals) {
        const StackTotal *total = &profile->totals.items[id];
        keys[starts[total->stack]++] = (TotalKey){id, total->stack, total->thread};
    }
    return keys;
}

Catalog *catalog_new(const Profile *profile)
{
    Catalog *catalog = NEW(Catalog);
    catalog->users = 1;
    catalog->by_stack = sort_by_stack(profile);
    catalog->short_names = short_names_new(profile);
    catalog->suspicions = find_suspicions(profile);
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    short_names_free(&catalog->short_names);
    for (size_t style = 0; style < SHAPE_NAMES_COUNT; style++)
        free(catalog->merged_with[style]);
    free(catalog->suspicions);
    free(catalog->by_stack);
    free(catalog);
}
