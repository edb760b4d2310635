/* The callers tree. Written out it is quadratic in the depth of stacks, so a node only holds a
 * range of walks up the links, which move one step and are dealt to its children when it opens. */
#include "analysis/internal.h"
#include "base/memory.h"

typedef struct {
    Node node;
    uint32_t walk_count;
    uint32_t arrival; /* its index before sorting */
} Child;

typedef VEC(Child) ChildVec;

LinkId inverted_caller(const Analysis *analysis, LinkId link)
{
    LinkId parent = analysis->links.items[link_collapsed(analysis, link)].parent;
    return link_collapsed(analysis, parent);
}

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

Tree *tree_invert(const Analysis *analysis, LabelId label)
{
    Tree *tree = tree_new(analysis, true);
    TreeIndex *index = tree->index;
    index->top_label = label;
    if (label)
        start_at_label(analysis, label, index);
    else
        start_at_selves(analysis, index);
    VEC_EACH (walk, &index->walks)
        amount_add(&tree->nodes.items[0].total, index->walk_amounts[walk->start]);
    vec_push(&index->inverted, (InvertedNode){.walk_count = (uint32_t)index->walks.count});
    return tree;
}

static void absorb_walk(const Tree *tree, Walk walk, Child *child)
{
    const Analysis *analysis = tree->analysis;
    Amount amount = tree->index->walk_amounts[walk.start];
    child->walk_count++;
    amount_add(&child->node.total, amount);
    if (!inverted_caller(analysis, walk.at))
        amount_add(&child->node.self, amount);
    node_absorb(&child->node, &analysis->links.items[walk.at]);
}

/* Moves the node's walks on, and notes for each 1 + the index of its child, or 0 if it ended. */
static void gather_children(Tree *tree, NodeId node, ChildVec *children, uint32_t *owners)
{
    const Analysis *analysis = tree->analysis;
    const InvertedNode *range = &tree->index->inverted.items[node];
    bool split = node && analysis->shape.call_sites == CALL_SITES_SPLIT;
    const uint32_t *sites = split ? frame_sites(analysis) : NULL;
    Map seen = {0};
    for (uint32_t at = 0; at < range->walk_count; at++) {
        Walk *walk = &tree->index->walks.items[range->first_walk + at];
        if (node)
            walk->at = inverted_caller(analysis, walk->at);
        if (!walk->at)
            continue;
        const Link *link = &analysis->links.items[walk->at];
        uint32_t count = (uint32_t)children->count;
        owners[at] =
            map_get_or_put(&seen, map_pair(link->label, sites ? sites[link->frame] : 0), count + 1);
        if (owners[at] > count) {
            Node row = {.parent = node,
                        .label = link->label,
                        .link = walk->at,
                        .depth = tree->nodes.items[node].depth + 1};
            vec_push(children, (Child){.node = row, .arrival = count});
        }
        absorb_walk(tree, *walk, &children->items[owners[at] - 1]);
    }
    map_free(&seen);
}

static int compare_children(const void *left, const void *right, void *context)
{
    const Tree *tree = context;
    return node_compare(tree->analysis, &((const Child *)left)->node,
                        &((const Child *)right)->node);
}

/* Looks only so far, so that opening a very deep path stays linear. */
static bool repeats_a_callee(const Tree *tree, const Node *node)
{
    enum {
        REACH = 256
    };
    NodeId callee = node->parent;
    for (int left = REACH; left && callee; left--, callee = tree->nodes.items[callee].parent)
        if (tree->nodes.items[callee].label == node->label)
            return tree_label(tree, callee)->kind == LABEL_FUNCTION;
    return false;
}

static void expand(Tree *tree, NodeId node)
{
    TreeIndex *index = tree->index;
    InvertedNode range = index->inverted.items[node];
    AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, range.walk_count + 1);
    AUTO_VEC ChildVec children = {0};
    gather_children(tree, node, &children, owners);
    if (children.count > 1)
        qsort_r(children.items, children.count, sizeof(Child), compare_children, tree);

    /* By owner: where its next walk goes. Those that ended go last. */
    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, children.count + 1);
    NodeId *ids = arena_alloc(&index->storage, (children.count + 1) * sizeof *ids);
    places[0] = range.first_walk;
    for (size_t at = 0; at < children.count; at++) {
        Child *child = &children.items[at];
        if (repeats_a_callee(tree, &child->node))
            child->node.marks |= MARK_RECURSIVE;
        ids[at] = table_add(&tree->nodes, child->node);
        vec_push(&index->inverted, (InvertedNode){places[0], child->walk_count, {0}});
        places[child->arrival + 1] = places[0];
        places[0] += child->walk_count;
    }
    index->inverted.items[node].children = (Children){ids, children.count};

    AUTO_FREE Walk *walks = NEW_ARRAY(Walk, range.walk_count + 1);
    for (uint32_t at = 0; at < range.walk_count; at++)
        walks[at] = index->walks.items[range.first_walk + at];
    for (uint32_t at = 0; at < range.walk_count; at++)
        index->walks.items[places[owners[at]]++] = walks[at];
}

Children inverted_children(Tree *tree, NodeId node)
{
    if (!tree->index->inverted.items[node].children.items)
        expand(tree, node);
    return tree->index->inverted.items[node].children;
}
