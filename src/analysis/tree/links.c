#include "analysis/tree/links.h"

#include "base/memory.h"

const Ancestry *links_ancestry(const Analysis *analysis)
{
    expand_all(analysis);
    Ancestry *ancestry = &analysis->cache->ancestry;
    if (!ancestry->visits)
        *ancestry =
            ancestry_new(&analysis->links.items->parent, sizeof(Link), analysis->links.count);
    return ancestry;
}

const Amount *links_selves(const Analysis *analysis)
{
    AnalysisCache *cache = analysis->cache;
    if (!cache->selves) {
        const Amount *totals = links_totals(analysis);
        Amount *selves = cache->selves = memory_alloc(analysis->links.count, sizeof *selves);
        selves[0] = (Amount){0};
        EACH_ID (id, &analysis->links) {
            Amount *caller = &selves[analysis->links.items[id].parent];
            selves[id] = totals[id];
            *caller = amount_without(*caller, totals[id]);
        }
        selves[0] = (Amount){0};
    }
    return cache->selves;
}

const Amount *links_totals(const Analysis *analysis)
{
    expand_all(analysis);
    return analysis->cache->totals.items;
}

const uint32_t *frame_sites(const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    AnalysisCache *cache = analysis->cache;
    if (!cache->frame_sites) {
        cache->frame_sites = NEW_ARRAY(uint32_t, profile->frames.count);
        Map firsts = {0};
        EACH_ID (id, &profile->frames) {
            const Frame *frame = &profile->frames.items[id];
            if (frame->file || frame->line)
                cache->frame_sites[id] =
                    map_get_or_put(&firsts, map_pair(frame->file, frame->line), id);
        }
        map_free(&firsts);
    }
    return cache->frame_sites;
}

LinkId inverted_caller(const Analysis *analysis, LinkId link)
{
    LinkId parent = analysis->links.items[link_collapsed(analysis, link)].parent;
    return link_collapsed(analysis, parent);
}
