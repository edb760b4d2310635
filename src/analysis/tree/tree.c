#include "analysis/tree/tree.h"

#include "analysis/tree/expand.h"
#include "analysis/tree/invert.h"
#include "analysis/tree/links.h"
#include "analysis/tree/merge.h"
#include "analysis/tree/tree_index.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

Tree *tree_new(const Analysis *analysis, bool inverted)
{
    Tree *tree = NEW(Tree);
    *tree = (Tree){.analysis = analysis, .inverted = inverted, .index = NEW(TreeIndex)};
    vec_push(&tree->nodes, (Node){0});
    vec_push(&tree->index->junctions, (Junction){0});
    vec_resize(&tree->others, analysis->columns.count - 1);
    return tree;
}

NodeId tree_add_node(Tree *tree, NodeId parent, LinkId link, uint16_t marks)
{
    Node node = {.parent = parent,
                 .label = tree->analysis->links.items[link].label,
                 .link = link,
                 .depth = tree->nodes.items[parent].depth + 1,
                 .marks = marks};
    NodeId id = table_add(&tree->nodes, node);
    vec_push(&tree->index->junctions, (Junction){0});
    if (tree->others.count)
        vec_resize(&tree->others, tree->nodes.count * (tree->analysis->columns.count - 1));
    return id;
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    TreeIndex *index = tree->index;
    vec_free(&index->junctions);
    vec_free(&index->chains);
    vec_free(&index->callees);
    vec_free(&index->newest);
    map_free(&index->site_keys);
    vec_free(&index->path);
    vec_free(&index->depths);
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
    return order ? order
                 : link_compare(tree->analysis, tree->nodes.items[one].link,
                                tree->nodes.items[other].link);
}

/* Gives the node its children, in no order. */
static Junction open_node(Tree *tree, NodeId node)
{
    static NodeId none[1];
    TreeIndex *index = tree->index;
    if (!index->junctions.items[node].children) {
        NodeId first = (NodeId)tree->nodes.count;
        (tree->inverted ? invert_expand : merge_children)(tree, node);
        Junction *junction = &index->junctions.items[node];
        uint32_t count = junction->child_count = (NodeId)tree->nodes.count - first;
        junction->children = count ? arena_alloc(&index->storage, count * sizeof(NodeId)) : none;
        for (uint32_t at = 0; at < count; at++)
            junction->children[at] = first + at;
    }
    return index->junctions.items[node];
}

Children tree_children(Tree *tree, NodeId node)
{
    Junction junction = open_node(tree, node), *junctions = tree->index->junctions.items;
    if (junction.child_count && !junctions[junction.children[0]].position) {
        qsort_r(junction.children, junction.child_count, sizeof(NodeId), compare_siblings, tree);
        for (uint32_t at = 0; at < junction.child_count; at++)
            junctions[junction.children[at]].position = at + 1;
    }
    return (Children){junction.children, junction.child_count};
}

void tree_complete(Tree *tree)
{
    if (tree->inverted || tree->index->is_complete)
        return;
    expand_all(tree->analysis);
    vec_reserve(&tree->nodes, tree->analysis->links.count);
    vec_reserve(&tree->index->junctions, tree->analysis->links.count);
    AUTO_VEC U32Vec pending = {0};
    vec_push(&pending, 0);
    while (pending.count) {
        Junction junction = open_node(tree, pending.items[--pending.count]);
        for (uint32_t at = 0; at < junction.child_count; at++)
            vec_push(&pending, junction.children[at]);
    }
    merge_finish(tree);
    tree->index->is_complete = true;
}

NodeId tree_node_of(Tree *tree, LinkId link)
{
    const Analysis *analysis = tree->analysis;
    AUTO_VEC U32Vec path = {0};
    for (link = link_collapsed(analysis, link); link && !analysis->links.items[link].node;
         link = inverted_caller(analysis, link))
        vec_push(&path, link);
    NodeId node = analysis->links.items[link].node;
    while (path.count) {
        open_node(tree, node);
        NodeId own = analysis->links.items[path.items[--path.count]].node;
        node = own ? own : node;
    }
    return node;
}

NodeId tree_heaviest(Tree *tree, LabelId label)
{
    /* No node is heavier than its parent, so most need no opening. A change can be. */
    bool is_bounded = !tree->analysis->diff;
    NodeId best = 0;
    AUTO_VEC U32Vec pending = {0};
    vec_push(&pending, 0);
    while (pending.count) {
        NodeId node = pending.items[--pending.count];
        bool is_better = !best || tree_prominence(tree, node) > tree_prominence(tree, best);
        if (is_better && tree->nodes.items[node].label == label)
            best = node;
        Children children = is_better || !is_bounded ? tree_children(tree, node) : (Children){0};
        for (size_t at = children.count; at--;)
            vec_push(&pending, children.items[at]);
    }
    return best;
}

size_t tree_position(Tree *tree, NodeId node)
{
    if (!node)
        return 0;
    tree_children(tree, tree_parent(tree, node));
    return tree->index->junctions.items[node].position - 1;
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
