#include "analysis/tree/merge.h"

#include "analysis/tree/expand.h"
#include "analysis/tree/links.h"
#include "analysis/tree/tree_index.h"
#include "base/memory.h"

Amount merge_amount(const Analysis *analysis, LinkId link)
{
    const AnalysisCache *cache = analysis->cache;
    return cache->collapsed_totals ? cache->collapsed_totals[link] : cache->totals.items[link];
}

/* Makes a link's callees, and joins all new links to their siblings. A collapsed call goes among
 * the callees of the link that it merges with. */
static void chain_callees(Tree *tree, LinkId link)
{
    const Analysis *analysis = tree->analysis;
    expand_link(analysis, link);
    LinkId first = (LinkId)MAX(tree->index->chains.count, 1);
    vec_resize(&tree->index->chains, analysis->links.count);
    Chain *chains = tree->index->chains.items;
    for (LinkId id = first; id < analysis->links.count; id++) {
        LinkId target = link_collapsed(analysis, id);
        LinkId parent =
            target != id ? target : link_collapsed(analysis, analysis->links.items[id].parent);
        chains[id].next = chains[parent].first_child;
        chains[parent].first_child = id;
    }
}

static uint32_t key_of(Tree *tree, const Link *link)
{
    const Analysis *analysis = tree->analysis;
    TreeIndex *index = tree->index;
    uint32_t key = link->label;
    if (analysis_splits_call_sites(analysis)) {
        const Link *caller = &analysis->links.items[link->parent];
        uint32_t site = caller->marks & MARK_OUTSIDE ? 0 : frame_sites(analysis)[caller->frame];
        key = map_get_or_put(&index->site_keys, map_pair(link->label, site),
                             (uint32_t)index->site_keys.count + 1);
    }
    if (key >= index->newest.count)
        vec_resize(&index->newest, key + 1);
    return key;
}

static bool is_on_path(const Tree *tree, LabelId label)
{
    const TreeIndex *index = tree->index;
    uint32_t depth = label < index->depths.count ? index->depths.items[label] : 0;
    return depth && depth < index->path.count &&
           tree->nodes.items[index->path.items[depth]].label == label;
}

/* Makes the path end in the node. It takes a step or two where nodes open depth first. */
static void walk_to(Tree *tree, NodeId node)
{
    TreeIndex *index = tree->index;
    const Node *nodes = tree->nodes.items;
    uint32_t last = nodes[node].depth, depth = last, known = (uint32_t)index->path.count;
    vec_resize(&index->path, last + 1);
    vec_resize(&index->depths, tree->analysis->labels.count);
    for (; depth && (depth >= known || index->path.items[depth] != node); node = nodes[node].parent)
        index->path.items[depth--] = node;
    for (index->path.count = ++depth; depth <= last; index->path.count = ++depth) {
        LabelId label = nodes[index->path.items[depth]].label;
        if (!is_on_path(tree, label))
            index->depths.items[label] = depth;
    }
}

/* gcc splits a function and inlines the part back, as a call from the line of its definition. */
static bool is_own_part(const Analysis *analysis, const Link *link)
{
    const Frame *frame = &analysis->profile->frames.items[link->frame];
    const Frame *caller = &analysis->profile->frames.items[frame->caller];
    return caller->function == frame->function && caller->line &&
           caller->line == analysis->profile->functions.items[frame->function].line;
}

static NodeId add_node(Tree *tree, NodeId parent, LinkId link)
{
    LabelId label = tree->analysis->links.items[link].label;
    bool repeats =
        tree->analysis->labels.items[label].kind == LABEL_FUNCTION && is_on_path(tree, label);
    if (repeats && tree->nodes.items[parent].label == label &&
        is_own_part(tree->analysis, &tree->analysis->links.items[link]))
        repeats = tree->nodes.items[parent].marks & MARK_RECURSIVE;
    return tree_add_node(tree, parent, link, repeats ? MARK_RECURSIVE : 0);
}

static void absorb_repeat(Tree *tree, NodeId node, LinkId id)
{
    Node *row = &tree->nodes.items[node];
    tree->analysis->links.items[id].node = node;
    node_absorb(row, &tree->analysis->links.items[id]);
    row->marks |= MARK_RECURSIVE;
    row->recursion_depth = MAX(row->recursion_depth, tree->analysis->cache->nestings[id]);
}

static void add_member(Tree *tree, NodeId node, LinkId id)
{
    const Analysis *analysis = tree->analysis;
    chain_callees(tree, id);
    Chain *chains = tree->index->chains.items;
    Amount total = merge_amount(analysis, id), self = total;
    for (LinkId callee = chains[id].first_child; callee; callee = chains[callee].next) {
        self = amount_without(self, merge_amount(analysis, callee));
        if (link_collapsed(analysis, callee) != callee)
            absorb_repeat(tree, node, callee);
    }
    size_t column = link_column(analysis, id);
    node_add(tree, node, column, PART_TOTAL, total);
    node_add(tree, node, column, PART_SELF, self);

    Node *row = &tree->nodes.items[node];
    analysis->links.items[id].node = node;
    node_absorb(row, &analysis->links.items[id]);
    if (link_compare(analysis, id, row->link) < 0)
        row->link = id;
    Junction *junction = &tree->index->junctions.items[node];
    chains[id].next = junction->first_member;
    junction->first_member = id;
}

static int latest_first(const void *left, const void *right)
{
    return COMPARE(*(const LinkId *)right, *(const LinkId *)left);
}

/* Lists the callees of a node's links. Those outside the focus only lead to more. */
static void gather(Tree *tree, NodeId node, U32Vec *callees)
{
    const Chain *chains = tree->index->chains.items;
    Link *links = tree->analysis->links.items;
    callees->count = 0;
    LinkId member = tree->index->junctions.items[node].first_member;
    do {
        for (LinkId id = chains[member].first_child; id; id = chains[id].next)
            if (link_collapsed(tree->analysis, id) == id)
                vec_push(callees, id);
        member = chains[member].next;
    } while (member);
    bool passes_outside = false;
    for (size_t at = 0; tree->analysis->shape.steps.count && at < callees->count; at++) {
        member = callees->items[at];
        if (!(links[member].marks & MARK_OUTSIDE))
            continue;
        passes_outside = true;
        links[member].node = node;
        callees->items[at] = 0;
        for (LinkId id = chains[member].first_child; id; id = chains[id].next)
            vec_push(callees, id);
    }
    if (passes_outside)
        vec_sort(callees, latest_first);
}

void merge_children(Tree *tree, NodeId node)
{
    const Analysis *analysis = tree->analysis;
    TreeIndex *index = tree->index;
    if (!node)
        chain_callees(tree, 0);
    walk_to(tree, node);
    gather(tree, node, &index->callees);
    NodeId first = (NodeId)tree->nodes.count;
    /* Collapsing takes the samples of a cycle's inner frames to its first, and can leave links
     * empty. Those join a row that others have made, but make none. */
    for (int is_empty = 0; is_empty <= !!analysis->cache->collapsed_to; is_empty++)
        VEC_EACH (id, &index->callees) {
            if (!*id || (merge_amount(analysis, *id).samples == 0) != is_empty)
                continue;
            uint32_t key = key_of(tree, &analysis->links.items[*id]);
            if (index->newest.items[key] < first && !is_empty)
                index->newest.items[key] = add_node(tree, node, *id);
            if (index->newest.items[key] >= first)
                add_member(tree, index->newest.items[key], *id);
        }
}

static Amount *collapsed_totals(const Analysis *analysis)
{
    Amount *totals = NEW_ARRAY(Amount, analysis->links.count);
    const Amount *selves = links_selves(analysis);
    for (LinkId id = (LinkId)analysis->links.count - 1; id > 0; id--) {
        LinkId target = link_collapsed(analysis, id);
        amount_add(&totals[target], selves[id]);
        if (target == id)
            amount_add(&totals[inverted_caller(analysis, id)], totals[id]);
    }
    return totals;
}

void merge_finish(Tree *tree)
{
    const Analysis *analysis = tree->analysis;
    Link *links = analysis->links.items;
    for (LinkId id = 1; analysis->cache->collapsed_to && id < analysis->links.count; id++) {
        LinkId target = link_collapsed(analysis, id);
        if (!links[id].node)
            links[id].node = links[target != id ? target : inverted_caller(analysis, id)].node;
    }
}

void merge_start(Analysis *analysis)
{
    Tree *tree = analysis->tree = tree_new(analysis, false);
    for (size_t column = 0; column < analysis->columns.count; column++)
        node_add(tree, 0, column, PART_TOTAL,
                 analysis->columns.items[column].source->cache->totals.items[0]);
    if (analysis->cache->collapsed_to)
        analysis->cache->collapsed_totals = collapsed_totals(analysis);
}
