#include "analysis/tree/collapse.h"

#include "analysis/tree/links.h"
#include "base/memory.h"

/* A value to put back once the walk leaves a subtree. */
typedef struct {
    uint32_t *place;
    uint32_t value, end;
} Undo;

typedef struct {
    const Analysis *analysis;
    LinkId *path;     /* by depth: the collapsed path to the link being visited */
    LinkId *latest;   /* by function: its last link to have joined that path */
    uint32_t *depths; /* by link: in the collapsed tree */
    uint32_t *calls;  /* by link: how many of the links above were merged into it */
    VEC(Undo) undos;
} Collapser;

static void set_within(Collapser *collapser, Visit visit, uint32_t *place, uint32_t value)
{
    vec_push(&collapser->undos, (Undo){place, *place, visit.end});
    *place = value;
}

/* An adapter inside another instantiation of itself is no recursion, and to collapse it would cut
 * out the frames between. So functions are compared, and labels only for a direct call. */
static LinkId collapse_link(Collapser *collapser, Visit visit)
{
    const Analysis *analysis = collapser->analysis;
    const Link *link = &analysis->links.items[visit.id];
    LabelKind kind = analysis->labels.items[link->label].kind;
    LinkId parent = link_collapsed(analysis, link->parent);
    uint32_t depth = collapser->depths[parent];
    if (!(link->marks & MARK_OUTSIDE) && (kind == LABEL_FUNCTION || kind == LABEL_UNKNOWN)) {
        size_t key = kind == LABEL_FUNCTION ? link_function(analysis, link)
                                            : analysis->profile->functions.count + link->label;
        LinkId same = collapser->latest[key];
        uint32_t same_depth = collapser->depths[same];
        if (same && same_depth <= depth && collapser->path[same_depth] == same)
            return same;
        const Link *caller = &analysis->links.items[parent];
        if (caller->label == link->label && !(caller->marks & MARK_OUTSIDE))
            return parent;
        set_within(collapser, visit, &collapser->latest[key], visit.id);
    }
    collapser->depths[visit.id] = depth + 1;
    set_within(collapser, visit, &collapser->path[depth + 1], visit.id);
    return visit.id;
}

void links_collapse(Analysis *analysis)
{
    size_t count = analysis_link_count(analysis);
    AUTO_FREE LinkId *path = NEW_ARRAY(LinkId, count);
    AUTO_FREE LinkId *latest =
        NEW_ARRAY(LinkId, analysis->profile->functions.count + analysis->labels.count);
    AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, count);
    AUTO_FREE uint32_t *calls = NEW_ARRAY(uint32_t, count);
    Collapser collapser = {analysis, path, latest, depths, calls, {0}};
    uint16_t *nestings = analysis->cache->nestings = NEW_ARRAY(uint16_t, count);
    LinkId *targets = analysis->cache->collapsed_to = NEW_ARRAY(LinkId, count);

    const Visit *visits = links_ancestry(analysis)->visits;
    for (size_t position = 1; position < count; position++) {
        for (; collapser.undos.count && vec_last(&collapser.undos).end <= position;
             collapser.undos.count--)
            *vec_last(&collapser.undos).place = vec_last(&collapser.undos).value;
        Visit visit = visits[position];
        LinkId target = targets[visit.id] = collapse_link(&collapser, visit);
        if (target != visit.id) {
            set_within(&collapser, visit, &calls[target], calls[target] + 1);
            nestings[visit.id] = (uint16_t)MIN(calls[target] + 1, UINT16_MAX);
        }
    }
    vec_free(&collapser.undos);
}
