#include "analysis/node.h"

#include "analysis/findings/explain.h"
#include "analysis/tree/links.h"
#include "analysis/tree/merge.h"
#include "analysis/tree/tree_index.h"
#include "base/memory.h"

/* The first column's links in a node, with amounts that add up to its total. With `repeats` also
 * those that recursion collapsed into it, whose samples the others hold already. */
static Shares node_links(const Tree *tree, NodeId node, bool repeats)
{
    const Analysis *analysis = tree->analysis;
    Shares shares = {0};
    if (node && tree->inverted) {
        const Junction *range = &tree->index->junctions.items[node];
        for (uint32_t at = 0; at < range->walk_count; at++) {
            LinkId start = tree->index->walks.items[range->first_member + at].start, link = start;
            for (uint32_t depth = tree->nodes.items[node].depth; depth > 1; depth--)
                link = inverted_caller(analysis, link);
            if (!link_column(analysis, link))
                vec_push(&shares, (Share){link, tree->index->walk_amounts[start]});
        }
    } else if (node && !(repeats && analysis->cache->collapsed_to)) {
        EACH_MEMBER (id, tree, node)
            if (merge_amount(analysis, id).samples && !link_column(analysis, id))
                vec_push(&shares, (Share){id, merge_amount(analysis, id)});
    } else if (node) {
        const Amount *totals = links_totals(analysis);
        EACH_ID (id, &analysis->links) {
            const Link *link = &analysis->links.items[id];
            if (link->node == node && link_has_row(analysis, link) && !link_column(analysis, id))
                vec_push(&shares, (Share){id, totals[id]});
        }
    }
    return shares;
}

static int compare_shares(const void *left, const void *right)
{
    const Share *one = left, *other = right;
    int order = COMPARE(other->amount.weight, one->amount.weight);
    return order ? order : COMPARE(one->id, other->id);
}

/* Replaces `sums` with the parts added up by id, but for id 0, heaviest first. */
static void sum_by_id(const Shares *parts, Shares *sums)
{
    Map places = {0};
    sums->count = 0;
    VEC_EACH (part, parts) {
        if (!part->id)
            continue;
        uint32_t place = map_get_or_put(&places, part->id, (uint32_t)sums->count + 1);
        if (place > sums->count)
            vec_push(sums, (Share){.id = part->id});
        amount_add(&sums->items[place - 1].amount, part->amount);
    }
    map_free(&places);
    vec_sort(sums, compare_shares);
}

static bool stands_for_several(const Analysis *analysis, LabelId label)
{
    size_t count = 0;
    EACH_ID (id, &analysis->profile->functions)
        count += analysis->function_labels[id] == label;
    return count > 1;
}

void tree_instantiations(const Tree *tree, NodeId node, Shares *shares)
{
    const Label *label = tree_label(tree, node);
    if (!stands_for_several(tree->analysis, tree->nodes.items[node].label)) {
        shares->count = 0;
        if (label->function)
            vec_push(shares, (Share){label->function, tree->nodes.items[node].total});
        return;
    }
    AUTO_VEC Shares parts = node_links(tree, node, false);
    VEC_EACH (part, &parts)
        part->id = link_function(tree->analysis, &tree->analysis->links.items[part->id]);
    sum_by_id(&parts, shares);
}

/* Takes the amount from each link whose edge a link above it in the list has too. */
static void count_edges_once(const Analysis *analysis, Shares *parts)
{
    if (!analysis->cache->collapsed_to)
        return;
    AUTO_FREE uint32_t *edges = NEW_ARRAY(uint32_t, analysis->links.count);
    VEC_EACH (part, parts) {
        const Link *link = &analysis->links.items[part->id];
        if (link->frame)
            edges[part->id] = analysis->profile->stacks.items[link->stack].edge + 1;
    }
    ancestry_keep_outermost(links_ancestry(analysis), edges, analysis->profile->edges.count + 1);
    VEC_EACH (part, parts)
        if (!edges[part->id])
            part->amount = (Amount){0};
}

/* The stacks that gave the node a frame. */
static Shares node_stacks(const Tree *tree, NodeId node)
{
    Shares parts = node_links(tree, node, true);
    if (!tree->inverted)
        count_edges_once(tree->analysis, &parts);
    VEC_EACH (part, &parts) {
        const Link *link = &tree->analysis->links.items[part->id];
        part->id = link->frame && part->amount.samples ? link->stack : 0;
    }
    return parts;
}

void tree_explain(const Tree *tree, NodeId node, Buffer *out)
{
    const Analysis *analysis = tree->analysis;
    const Profile *profile = analysis->profile;
    const Node *row = &tree->nodes.items[node];
    if (!analysis->links.items[row->link].frame) {
        const Label *label = tree_label(tree, node);
        buffer_add(out, label_is_frame(label)
                            ? "These samples have no stack, or all of their frames are hidden.\n"
                        : label->origin != ORIGIN_MINE
                            ? "This row is not a function: it groups the stacks that hold none of "
                              "your code, and that were last in this library.\n"
                            : "This row is not a function: it groups the samples of threads.\n");
        return;
    }
    AUTO_VEC Shares parts = node_stacks(tree, node);
    AUTO_VEC Shares sums = {0};
    sum_by_id(&parts, &sums);
    AUTO_FREE StackShare *stacks = NEW_ARRAY(StackShare, sums.count + 1);
    for (size_t at = 0; at < sums.count; at++)
        stacks[at] = (StackShare){sums.items[at].id, sums.items[at].amount.samples};
    AUTO_FREE const char **names = NEW_ARRAY(const char *, profile->functions.count);
    for (Id id = 0; id < profile->functions.count; id++)
        names[id] = analysis_function_name(analysis, id, analysis->shape.names);

    NodeFacts facts = {
        .function = link_function(analysis, &analysis->links.items[row->link]),
        .inlined = !(row->marks & MARK_PHYSICAL),
        .inferred = row->marks & MARK_INFERRED,
        .recursive = row->marks & MARK_RECURSIVE,
        .stacks = stacks,
        .stack_count = sums.count,
    };
    explain_node(out, &(Explainer){profile, names, analysis->selection.sum.samples}, &facts);
}

Amount tree_amount_in_place(const Tree *tree, NodeId node)
{
    Amount sum = {0};
    EACH_MEMBER (id, tree, node)
        if (!link_column(tree->analysis, id))
            amount_add(&sum, expand_amount_in_place(analysis_lead(tree->analysis), id));
    return sum;
}

void tree_marked_nodes(Tree *tree, unsigned marks, U32Vec *nodes)
{
    tree_complete(tree);
    const Analysis *analysis = tree->analysis;
    const Amount *totals = links_totals(analysis);
    AUTO_VEC Shares parts = {0};
    AUTO_VEC Shares sums = {0};
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        /* Ordinary recursion is a mark of nodes alone. */
        unsigned node_marks = tree->nodes.items[link->node].marks;
        if ((link->marks | MARK_RECURSIVE) & node_marks & marks && !(link->marks & MARK_OUTSIDE) &&
            !link_column(analysis, id))
            vec_push(&parts, (Share){link->node, totals[id]});
    }
    sum_by_id(&parts, &sums);
    nodes->count = 0;
    VEC_EACH (sum, &sums)
        vec_push(nodes, sum->id);
}
