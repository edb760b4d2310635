#include "analysis/search.h"

#include "analysis/tree/links.h"
#include "analysis/tree/tree_index.h"
#include "base/memory.h"

Search search_new(const Analysis *analysis, Pattern *pattern)
{
    const Amount *totals = links_totals(analysis);
    Search search = {.labels = NEW_ARRAY(bool, analysis->labels.count)};
    EACH_ID (id, &analysis->labels)
        search.labels[id] = pattern_matches(pattern, analysis->labels.items[id].name);

    AUTO_FREE bool *covered = NEW_ARRAY(bool, analysis->links.count);
    AUTO_FREE bool *counted = NEW_ARRAY(bool, analysis->labels.count);
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        bool matches = search.labels[link->label] && !(link->marks & MARK_OUTSIDE);
        covered[id] = matches || covered[link->parent];
        if (matches && !covered[link->parent] && !link_column(analysis, id))
            amount_add(&search.total, totals[id]);
        search.count += matches && !counted[link->label];
        counted[link->label] |= matches;
    }
    return search;
}

void search_free(Search *search)
{
    free(search->labels);
    *search = (Search){0};
}

/* Walks a tree, but opens only the nodes that have a match below them. */
typedef struct {
    const Search *search;
    Tree *tree;
    NodeId top;
    /* Top-down, by node: it has a match below. Inverted, by link: it has one among its callers. */
    bool *promising;
} Seeker;

static bool *find_promising(const Search *search, Tree *tree)
{
    tree_complete(tree);
    const Analysis *analysis = tree->analysis;
    bool *promising = NEW_ARRAY(bool, analysis->links.count);
    if (tree->inverted) {
        EACH_ID (id, &analysis->links) {
            LinkId caller = inverted_caller(analysis, id);
            promising[id] =
                promising[caller] || search->labels[analysis->links.items[caller].label];
        }
        return promising;
    }
    for (size_t id = tree->nodes.count - 1; id > 0; id--) {
        const Node *node = &tree->nodes.items[id];
        promising[node->parent] |= promising[id] || search->labels[node->label];
    }
    return promising;
}

static bool is_worth_opening(const Seeker *seeker, NodeId node)
{
    if (!seeker->tree->inverted)
        return seeker->promising[node];
    const TreeIndex *index = seeker->tree->index;
    const Junction *range = &index->junctions.items[node];
    if (!node || range->children)
        return true;
    for (uint32_t at = 0; at < range->walk_count; at++)
        if (seeker->promising[index->walks.items[range->first_member + at].at])
            return true;
    return false;
}

static NodeId last_below(const Seeker *seeker, NodeId node)
{
    while (is_worth_opening(seeker, node)) {
        Children children = tree_children(seeker->tree, node);
        if (!children.count)
            break;
        node = children.items[children.count - 1];
    }
    return node;
}

static NodeId move(const Seeker *seeker, NodeId node, bool forward)
{
    Tree *tree = seeker->tree;
    if (forward) {
        NodeId next = tree_next(tree, node, seeker->top, is_worth_opening(seeker, node));
        return next ? next : seeker->top;
    }
    if (node == seeker->top || !node)
        return last_below(seeker, seeker->top);
    NodeId parent = tree->nodes.items[node].parent;
    size_t position = tree_position(tree, node);
    return position ? last_below(seeker, tree_children(tree, parent).items[position - 1]) : parent;
}

NodeId search_step(const Search *search, Tree *tree, NodeId top, NodeId node, bool forward)
{
    AUTO_FREE bool *promising = find_promising(search, tree);
    Seeker seeker = {search, tree, top, promising};
    /* Between two visits to `top` the walk has seen every match. */
    for (int laps = 0; laps < 2; laps += node == top) {
        node = move(&seeker, node, forward);
        if (search->labels[tree->nodes.items[node].label])
            return node;
    }
    return 0;
}
