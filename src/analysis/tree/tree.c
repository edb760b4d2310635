#include "analysis/tree/tree.h"

#include "analysis/tree/invert.h"
#include "analysis/tree/links.h"
#include "analysis/tree/tree_index.h"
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
    vec_free(&tree->others);
    free(tree->names);
    free(tree);
}

Tree *tree_invert(const Analysis *analysis, LabelId label)
{
    Tree *tree = tree_new(analysis, true);
    invert_start(tree, label);
    return tree;
}

bool tree_has_children(const Tree *tree, NodeId node)
{
    Values values = tree_values(tree, node);
    for (size_t column = 0; column < tree->analysis->columns.count; column++)
        if (values_amount(&values, column, PART_TOTAL).samples >
            values_amount(&values, column, PART_SELF).samples)
            return true;
    return false;
}

double tree_prominence(const Tree *tree, NodeId node)
{
    Values values = tree_values(tree, node);
    return values.yardstick ? fabs(values_change(&values, PART_TOTAL).percent)
                            : (double)values.total.weight;
}

/* The largest share of the root that the values have in a further column. A diff's do not count. */
static double other_share(const Tree *tree, const Values *values)
{
    Values root = tree_values(tree, 0);
    double most = 0;
    for (size_t column = 1; !root.yardstick && column < tree->analysis->columns.count; column++)
        most = MAX(most, amount_percent(values_amount(values, column, PART_TOTAL),
                                        values_amount(&root, column, PART_TOTAL)));
    return most;
}

bool tree_reaches(const Tree *tree, const Values *values, uint64_t least_weight)
{
    if (values->total.weight >= least_weight)
        return true;
    Amount too_light = {.weight = least_weight - 1};
    return other_share(tree, values) > amount_percent(too_light, tree->nodes.items[0].total);
}

static int compare_siblings(const void *left, const void *right, void *context)
{
    const Tree *tree = context;
    NodeId one = *(const NodeId *)left, other = *(const NodeId *)right;
    Values first = tree_values(tree, one), second = tree_values(tree, other);
    int order = first.total.weight == second.total.weight
                    ? COMPARE(other_share(tree, &second), other_share(tree, &first))
                    : 0;
    if (!order)
        order = values_compare(&first, &second, PART_TOTAL);
    if (!order)
        order = strcmp(tree_name(tree, one), tree_name(tree, other));
    return order ? order : COMPARE(tree->nodes.items[one].link, tree->nodes.items[other].link);
}

static Children inverted_children(Tree *tree, NodeId node)
{
    TreeIndex *index = tree->index;
    if (!index->inverted.items[node].children.items) {
        NodeId first = (NodeId)tree->nodes.count;
        invert_expand(tree, node);
        uint32_t count = (NodeId)tree->nodes.count - first;
        NodeId *items = arena_alloc(&index->storage, (count + 1) * sizeof *items);
        for (uint32_t at = 0; at < count; at++)
            items[at] = first + at;
        qsort_r(items, count, sizeof *items, compare_siblings, tree);
        for (uint32_t at = 0; at < count; at++)
            index->inverted.items[items[at]].position = at;
        index->inverted.items[node].children = (Children){items, count};
    }
    return index->inverted.items[node].children;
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
        qsort_r(items, count, sizeof *items, compare_siblings, tree);
        for (uint32_t at = 0; at < count; at++)
            index->positions[items[at]] = at + 1;
    }
    return (Children){items, count};
}

size_t tree_position(Tree *tree, NodeId node)
{
    if (!node)
        return 0;
    tree_children(tree, tree_parent(tree, node));
    return tree->inverted ? tree->index->inverted.items[node].position
                          : tree->index->positions[node] - 1;
}

Cut tree_cut(Tree *tree, NodeId node, uint64_t least_weight)
{
    Cut cut = {.shown = tree_children(tree, node)};
    for (; cut.shown.count; cut.shown.count--, cut.rest_count++) {
        Values values = tree_values(tree, cut.shown.items[cut.shown.count - 1]);
        if (tree_reaches(tree, &values, least_weight))
            break;
        amount_add(&cut.rest, values.total);
    }
    return cut;
}

Value *tree_cut_others(const Tree *tree, Cut cut)
{
    Value *sums = NEW_ARRAY(Value, tree->analysis->columns.count);
    for (size_t at = cut.shown.count; at < cut.shown.count + cut.rest_count; at++) {
        Values values = tree_values(tree, cut.shown.items[at]);
        for (size_t column = 1; column < tree->analysis->columns.count; column++)
            amount_add(&sums[column - 1].total, values_amount(&values, column, PART_TOTAL));
    }
    return sums;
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
        Values first = tree_values(tree, children.items[0]);
        if (first.yardstick ? children.count > 1 && !values_change(&first, PART_TOTAL).significant
                            : first.total.weight <= tree->nodes.items[node].self.weight)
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
    if (analysis_splits_call_sites(analysis) && row->depth > 1) {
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
