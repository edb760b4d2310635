#include "analysis/diff/join.h"

#include "analysis/tree/links.h"
#include "analysis/tree/merge.h"
#include "base/memory.h"

Analysis *join_start(const Analysis *lead)
{
    Analysis *joined = NEW(Analysis);
    *joined = (Analysis){.profile = lead->profile,
                         .shape = shape_copy(&lead->shape),
                         .selection = lead->selection,
                         .ends = lead->ends,
                         .end_count = lead->end_count,
                         .total_places = lead->total_places,
                         .cache = NEW(AnalysisCache)};
    Catalog *catalog = joined->cache->catalog = lead->cache->catalog;
    catalog->users++;
    joined->cache->serial = ++catalog->analyses_made;
    vec_push(&joined->labels, lead->labels.items[0]);
    vec_push(&joined->links, (Link){0});
    vec_push(&joined->cache->totals, (Amount){0});
    return joined;
}

static uint32_t shifted(uint32_t id, uint32_t offset)
{
    return id ? id + offset : 0;
}

void join_add(Analysis *joined, Analysis *source, const LabelId *labels, Id frame_offset,
              Id function_offset)
{
    const Amount *totals = links_totals(source);
    LinkId offset = (LinkId)joined->links.count - 1;
    vec_push(&joined->columns, (ValueColumn){source, offset, function_offset, NULL});
    vec_reserve(&joined->links, offset + source->links.count);
    EACH_ID (id, &source->links) {
        Link link = source->links.items[id];
        link.parent = shifted(link.parent, offset);
        link.label = labels[link.label];
        link.frame = shifted(link.frame, frame_offset);
        link.node = 0;
        vec_push(&joined->links, link);
        vec_push(&joined->cache->totals, totals[id]);
    }
}

void join_finish(Analysis *joined)
{
    AnalysisCache *cache = joined->cache;
    if (joined->shape.recursion == RECURSION_COLLAPSE) {
        cache->collapsed_to = NEW_ARRAY(LinkId, joined->links.count);
        cache->nestings = NEW_ARRAY(uint16_t, joined->links.count);
        VEC_EACH (column, &joined->columns) {
            const Analysis *source = column->source;
            EACH_ID (id, &source->links) {
                LinkId link = id + column->link_offset;
                cache->collapsed_to[link] = link_collapsed(source, id) + column->link_offset;
                cache->nestings[link] = source->cache->nestings[id];
            }
        }
    }
    merge_start(joined);
    tree_complete(joined->tree); /* so that the values of its further columns do not move */
}
