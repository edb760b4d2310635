#include "analysis/tree/invert.h"

#include "analysis/tree/links.h"
#include "analysis/tree/tree_index.h"
#include "base/memory.h"

static void start_at_selves(const Analysis *analysis, TreeIndex *index)
{
    index->walk_amounts = links_selves(analysis);
    EACH_ID (id, &analysis->links)
        if (index->walk_amounts[id].samples)
            vec_push(&index->walks, (Walk){id, id});
}

static void start_at_label(const Analysis *analysis, LabelId label, TreeIndex *index)
{
    index->walk_amounts = links_totals(analysis);
    AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, analysis->links.count);
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        starts[id] = link->label == label && !(link->marks & MARK_OUTSIDE);
    }
    ancestry_keep_outermost(links_ancestry(analysis), starts, 2);
    EACH_ID (id, &analysis->links)
        if (starts[id])
            vec_push(&index->walks, (Walk){id, id});
}

void invert_start(Tree *tree, LabelId label)
{
    const Analysis *analysis = tree->analysis;
    TreeIndex *index = tree->index;
    if (label)
        start_at_label(analysis, label, index);
    else
        start_at_selves(analysis, index);
    VEC_EACH (walk, &index->walks)
        node_add(tree, 0, link_column(analysis, walk->start), PART_TOTAL,
                 index->walk_amounts[walk->start]);
    index->junctions.items[0].walk_count = (uint32_t)index->walks.count;
}

static void absorb_walk(Tree *tree, Walk walk, NodeId node)
{
    const Analysis *analysis = tree->analysis;
    Amount amount = tree->index->walk_amounts[walk.start];
    size_t column = link_column(analysis, walk.start);
    tree->index->junctions.items[node].walk_count++;
    node_add(tree, node, column, PART_TOTAL, amount);
    if (!inverted_caller(analysis, walk.at))
        node_add(tree, node, column, PART_SELF, amount);
    node_absorb(&tree->nodes.items[node], &analysis->links.items[walk.at]);
}

/* Looks only so far, so that opening a very deep path stays linear. */
static bool repeats_a_callee(const Tree *tree, NodeId callee, LabelId label)
{
    enum {
        REACH = 256
    };
    for (int left = REACH; left && callee; left--, callee = tree->nodes.items[callee].parent)
        if (tree->nodes.items[callee].label == label)
            return tree_label(tree, callee)->kind == LABEL_FUNCTION;
    return false;
}

/* Moves the node's walks on, and notes for each which new child it went to, from 1; 0 if it ended.
 */
static void gather_children(Tree *tree, NodeId node, uint32_t *owners)
{
    const Analysis *analysis = tree->analysis;
    Junction range = tree->index->junctions.items[node];
    const uint32_t *sites =
        node && analysis_splits_call_sites(analysis) ? frame_sites(analysis) : NULL;
    NodeId last = (NodeId)tree->nodes.count - 1;
    Map seen = {0};
    for (uint32_t at = 0; at < range.walk_count; at++) {
        Walk *walk = &tree->index->walks.items[range.first_member + at];
        if (node)
            walk->at = inverted_caller(analysis, walk->at);
        if (!walk->at)
            continue;
        const Link *link = &analysis->links.items[walk->at];
        uint32_t fresh = (NodeId)tree->nodes.count - last;
        owners[at] =
            map_get_or_put(&seen, map_pair(link->label, sites ? sites[link->frame] : 0), fresh);
        if (owners[at] == fresh)
            tree_add_node(tree, node, walk->at,
                          repeats_a_callee(tree, node, link->label) ? MARK_RECURSIVE : 0);
        absorb_walk(tree, *walk, last + owners[at]);
    }
    map_free(&seen);
}

void invert_expand(Tree *tree, NodeId node)
{
    TreeIndex *index = tree->index;
    Junction range = index->junctions.items[node];
    size_t last = tree->nodes.count - 1;
    AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, range.walk_count + 1);
    gather_children(tree, node, owners);

    /* By owner: where its next walk goes. Those that ended go last. */
    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, tree->nodes.count - last);
    places[0] = range.first_member;
    for (size_t owner = 1; last + owner < tree->nodes.count; owner++) {
        Junction *child = &index->junctions.items[last + owner];
        places[owner] = child->first_member = places[0];
        places[0] += child->walk_count;
    }
    AUTO_FREE Walk *walks = NEW_ARRAY(Walk, range.walk_count + 1);
    for (uint32_t at = 0; at < range.walk_count; at++)
        walks[at] = index->walks.items[range.first_member + at];
    for (uint32_t at = 0; at < range.walk_count; at++)
        index->walks.items[places[owners[at]]++] = walks[at];
}
