/* Merges links into the nodes of the top-down tree. */
#include "analysis/internal.h"
#include "base/memory.h"

/* Most nodes have one child, which is found without hashing. */
typedef struct {
    uint32_t key;
    NodeId node;
} FirstChild;

typedef struct {
    Tree *tree;
    FirstChild *first_children;
    Map other_children;
    const uint32_t *sites; /* NULL unless call sites are split */
    Map site_keys;
} Merger;

static inline NodeId child_for(Merger *merger, LinkId id)
{
    const Link *links = merger->tree->analysis->links.items;
    const Link *link = &links[id], *caller = &links[link->parent];
    uint32_t key = link->label;
    if (merger->sites) {
        uint32_t site = caller->marks & MARK_OUTSIDE ? 0 : merger->sites[caller->frame];
        key = map_get_or_put(&merger->site_keys, map_pair(link->label, site),
                             (uint32_t)merger->site_keys.count + 1);
    }

    NodeId parent = caller->node, fresh = (NodeId)merger->tree->nodes.count;
    FirstChild *first = &merger->first_children[parent];
    if (!first->node)
        *first = (FirstChild){key, fresh};
    NodeId node = first->key == key
                      ? first->node
                      : map_get_or_put(&merger->other_children, map_pair(parent, key), fresh);
    if (node == fresh) {
        Node row = {.parent = parent,
                    .label = link->label,
                    .link = id,
                    .depth = merger->tree->nodes.items[parent].depth + 1};
        vec_push(&merger->tree->nodes, row);
    }
    return node;
}

static void add_amounts(const Analysis *analysis, Tree *tree)
{
    Node *nodes = tree->nodes.items;
    EACH_ID (total, &analysis->profile->totals)
        if (analysis->leaves[total])
            amount_add(&nodes[analysis->links.items[analysis->leaves[total]].node].self,
                       analysis->selection.amounts[total]);
    for (size_t id = tree->nodes.count - 1; id > 0; id--) {
        amount_add(&nodes[id].total, nodes[id].self);
        amount_add(&nodes[nodes[id].parent].total, nodes[id].total);
    }
}

static void mark_recursion(Tree *tree)
{
    Node *nodes = tree->nodes.items;
    AUTO_FREE uint32_t *labels = NEW_ARRAY(uint32_t, tree->nodes.count);
    EACH_ID (id, &tree->nodes)
        labels[id] = nodes[id].label;
    Ancestry ancestry = ancestry_new(&nodes->parent, sizeof *nodes, tree->nodes.count);
    ancestry_keep_outermost(&ancestry, labels, tree->analysis->labels.count);
    ancestry_free(&ancestry);
    EACH_ID (id, &tree->nodes)
        if (!labels[id] && tree_label(tree, id)->kind == LABEL_FUNCTION)
            nodes[id].marks |= MARK_RECURSIVE;
}

/* Collapsing takes the samples of a cycle's inner frames to its first, and can leave rows empty. */
static void remove_empty_nodes(Analysis *analysis, Tree *tree)
{
    Node *nodes = tree->nodes.items;
    AUTO_FREE NodeId *moved = NEW_ARRAY(NodeId, tree->nodes.count);
    NodeId count = 1;
    EACH_ID (id, &tree->nodes) {
        Node node = nodes[id];
        node.parent = moved[node.parent];
        moved[id] = node.total.samples ? count : node.parent;
        if (node.total.samples)
            nodes[count++] = node;
    }
    tree->nodes.count = count;
    VEC_EACH (link, &analysis->links)
        link->node = moved[link->node];
}

void links_merge(Analysis *analysis, const uint16_t *nestings)
{
    Tree *tree = analysis->tree = tree_new(analysis, false);
    vec_reserve(&tree->nodes, analysis->links.count);
    Merger merger = {
        .tree = tree,
        .first_children = NEW_ARRAY(FirstChild, analysis->links.count),
        .sites = analysis->shape.call_sites == CALL_SITES_SPLIT ? frame_sites(analysis) : NULL,
    };
    Link *links = analysis->links.items;
    EACH_ID (id, &analysis->links) {
        Link *link = &links[id];
        if (link->marks & MARK_OUTSIDE) {
            link->node = links[link->parent].node;
            continue;
        }
        bool collapsed = nestings && nestings[id];
        link->node = collapsed ? links[link_collapsed(analysis, id)].node : child_for(&merger, id);
        Node *node = &tree->nodes.items[link->node];
        node_absorb(node, link);
        if (collapsed) {
            node->marks |= MARK_RECURSIVE;
            node->recursion_depth = MAX(node->recursion_depth, nestings[id]);
        }
    }
    free(merger.first_children);
    map_free(&merger.other_children);
    map_free(&merger.site_keys);

    add_amounts(analysis, tree);
    if (nestings)
        remove_empty_nodes(analysis, tree);
    mark_recursion(tree);
}
