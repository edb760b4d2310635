/* Moving about in a tree. */
#include "analysis/internal.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

Tree *tree_new(const Analysis *analysis, bool inverted)
{
    Tree *tree = NEW(Tree);
    *tree = (Tree){.analysis = analysis, .inverted = inverted, .index = NEW(TreeIndex)};
    vec_push(&tree->nodes, (Node){0});
    return tree;
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    TreeIndex *index = tree->index;
    free(index->starts);
    free(index->children);
    free(index->positions);
    vec_free(&index->inverted);
    vec_free(&index->walks);
    arena_free(&index->storage);
    free(index);
    vec_free(&tree->nodes);
    free(tree);
}

int node_compare(const Analysis *analysis, const Node *left, const Node *right)
{
    if (left->total.weight != right->total.weight)
        return COMPARE(right->total.weight, left->total.weight);
    const Label *labels = analysis->labels.items;
    int order = strcmp(labels[left->label].name, labels[right->label].name);
    return order ? order : COMPARE(left->link, right->link);
}

static int compare_ids(const void *left, const void *right, void *context)
{
    const Tree *tree = context;
    return node_compare(tree->analysis, &tree->nodes.items[*(const NodeId *)left],
                        &tree->nodes.items[*(const NodeId *)right]);
}

Children tree_children(Tree *tree, NodeId node)
{
    if (tree->inverted)
        return inverted_children(tree, node);
    TreeIndex *index = tree->index;
    if (!index->starts) {
        index->starts = child_lists(&tree->nodes.items->parent, sizeof(Node), tree->nodes.count,
                                    &index->children);
        index->positions = NEW_ARRAY(uint32_t, tree->nodes.count);
    }
    NodeId *items = index->children + index->starts[node];
    uint32_t count = index->starts[node + 1] - index->starts[node];
    if (count && !index->positions[items[0]]) {
        qsort_r(items, count, sizeof *items, compare_ids, tree);
        for (uint32_t at = 0; at < count; at++)
            index->positions[items[at]] = at + 1;
    }
    return (Children){items, count};
}

size_t tree_position(Tree *tree, NodeId node)
{
    if (!node)
        return 0;
    Children siblings = tree_children(tree, tree->nodes.items[node].parent);
    return tree->inverted ? node - siblings.items[0] : tree->index->positions[node] - 1;
}

Cut tree_cut(Tree *tree, NodeId node, uint64_t least_weight)
{
    Cut cut = {.shown = tree_children(tree, node)};
    for (; cut.shown.count; cut.shown.count--, cut.rest_count++) {
        Amount total = tree->nodes.items[cut.shown.items[cut.shown.count - 1]].total;
        if (total.weight >= least_weight)
            break;
        amount_add(&cut.rest, total);
    }
    return cut;
}

uint64_t weight_at_percent(Amount whole, double percent)
{
    /* The margin keeps a row of exactly that share from being lost to rounding. */
    return (uint64_t)ceil((double)whole.weight * percent / 100 * (1 - 1e-12));
}

NodeId tree_next(Tree *tree, NodeId node, NodeId top, bool descend)
{
    Children children = descend ? tree_children(tree, node) : (Children){0};
    if (children.count)
        return children.items[0];
    for (; node && node != top; node = tree->nodes.items[node].parent) {
        Children siblings = tree_children(tree, tree->nodes.items[node].parent);
        size_t next = tree_position(tree, node) + 1;
        if (next < siblings.count)
            return siblings.items[next];
    }
    return 0;
}

NodeId tree_hot_path(Tree *tree, NodeId from)
{
    for (NodeId node = from;;) {
        Children children = tree_children(tree, node);
        if (!children.count)
            return node;
        if (tree->nodes.items[children.items[0]].total.weight <=
            tree->nodes.items[node].self.weight)
            return node;
        node = children.items[0];
    }
}

NodeId tree_hot_own_code(Tree *tree)
{
    NodeId end = tree_hot_path(tree, 0);
    for (NodeId node = end; node; node = tree->nodes.items[node].parent) {
        const Label *label = tree_label(tree, node);
        if (label->kind == LABEL_FUNCTION && label->origin == ORIGIN_MINE)
            return node;
    }
    return end;
}

NodePlace tree_source_place(const Tree *tree, NodeId node)
{
    const Analysis *analysis = tree->analysis;
    const Node *row = &tree->nodes.items[node];
    const Link *link = &analysis->links.items[row->link];
    const Frame *frames = analysis->profile->frames.items;
    if (analysis->shape.call_sites == CALL_SITES_SPLIT && row->depth > 1) {
        const Link *caller = tree->inverted ? link : &analysis->links.items[link->parent];
        bool in_view = tree->inverted || !(caller->marks & MARK_OUTSIDE);
        return in_view ? (NodePlace){frames[caller->frame].file, frames[caller->frame].line}
                       : (NodePlace){0};
    }
    const Function *function = &analysis->profile->functions.items[link_function(analysis, link)];
    if (function->file)
        return (NodePlace){function->file, function->line};
    return (NodePlace){frames[link->frame].file, frames[link->frame].line};
}
