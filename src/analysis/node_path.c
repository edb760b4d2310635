#include "analysis/node_path.h"

#include "analysis/tree/links.h"
#include "base/memory.h"

#include <string.h>

/* Grows along every path, whichever frames are shown. */
static uint64_t link_position(const Link *link)
{
    return map_pair(link->stack, link->rank);
}

/* Of the rows that a node's frames went to, prefers one that shows them, then the heaviest. */
static void offer(Match *match, const Tree *to, NodeId node, bool exact)
{
    const Node *nodes = to->nodes.items;
    if (!match->found || exact > match->exact ||
        (exact == match->exact && node != match->id &&
         nodes[node].total.weight > nodes[match->id].total.weight))
        *match = (Match){node, true, exact};
}

/* By node of `from`; valid until `to` is matched with another. Walks up each sample's stack on both
 * sides at once. */
static const Match *match_by_samples(const Analysis *from, const Analysis *to)
{
    AnalysisCache *cache = to->cache;
    if (cache->matched_serial == from->cache->serial && cache->catalog == from->cache->catalog)
        return cache->matches;
    free(cache->matches);
    cache->matches = NEW_ARRAY(Match, from->tree->nodes.count);
    cache->matched_serial = cache->catalog == from->cache->catalog ? from->cache->serial : 0;

    AUTO_FREE bool *seen = NEW_ARRAY(bool, from->links.count);
    VEC_EACH (end, &from->cache->ends) {
        if (!to->leaves[end->total])
            continue;
        const Link *other = &to->links.items[to->leaves[end->total]];
        for (LinkId id = end->link; id && !seen[id]; id = from->links.items[id].parent) {
            const Link *link = &from->links.items[id];
            seen[id] = true;
            while (link_position(other) > link_position(link))
                other = &to->links.items[other->parent];
            if (link_has_row(from, link))
                offer(&cache->matches[link->node], to->tree, other->node,
                      link_position(other) == link_position(link) && link_has_row(to, other));
        }
    }
    return cache->matches;
}

/* Looks among the children, then on through the heaviest while that is an inlined frame. */
static NodeId find_child(Tree *tree, NodeId parent, LabelId label)
{
    for (;;) {
        Children children = tree_children(tree, parent);
        for (size_t at = 0; at < children.count; at++)
            if (tree->nodes.items[children.items[at]].label == label)
                return children.items[at];
        if (!children.count || tree->nodes.items[children.items[0]].marks & MARK_PHYSICAL)
            return 0;
        parent = children.items[0];
    }
}

static bool can_share_samples(const Tree *from, const Tree *to)
{
    return !from->inverted &&
           analysis_lead_profile(from->analysis) == analysis_lead_profile(to->analysis);
}

/* Matches the wanted nodes and their ancestors. Where the two trees share no sample, as for two
 * events or two profiles, and in inverted trees, it goes by the functions along the path. */
static Match *match_nodes(Tree *from, const U32Vec *wanted, Tree *to)
{
    size_t count = from->nodes.count;
    Match *matches = NEW_ARRAY(Match, count);
    if (can_share_samples(from, to))
        memcpy(matches, match_by_samples(from->analysis, to->analysis), count * sizeof *matches);
    AUTO_FREE bool *needed = NEW_ARRAY(bool, count);
    VEC_EACH (node, wanted)
        for (NodeId id = *node; id && !needed[id]; id = from->nodes.items[id].parent)
            needed[id] = true;
    matches[0] = (Match){0, true, true};
    for (NodeId id = 1; id < count; id++) {
        if (!needed[id] || matches[id].found)
            continue;
        Node node = from->nodes.items[id];
        NodeId above = matches[node.parent].id;
        NodeId child =
            find_child(to, above, analysis_same_label(from->analysis, node.label, to->analysis));
        matches[id] = (Match){child ? child : above, true, child != 0};
    }
    return matches;
}

void tree_counterparts(Tree *from, NodeId *nodes, size_t count, Tree *to)
{
    AUTO_FREE Match *matches = match_nodes(from, &(U32Vec){nodes, count, count}, to);
    for (size_t at = 0; at < count; at++)
        nodes[at] = matches[nodes[at]].id;
}

NodeId tree_counterpart(Tree *from, NodeId node, Tree *to)
{
    tree_counterparts(from, &node, 1, to);
    return node;
}

enum {
    IS_OPEN = 1,
    IS_IN_SIGHT = 2
};

static uint8_t *open_states(const Tree *tree, const U32Vec *open)
{
    uint8_t *states = NEW_ARRAY(uint8_t, tree->nodes.count);
    VEC_EACH (node, open)
        states[*node] = IS_OPEN;
    states[0] = IS_OPEN | IS_IN_SIGHT;
    EACH_ID (id, &tree->nodes)
        if (states[tree->nodes.items[id].parent] == (IS_OPEN | IS_IN_SIGHT))
            states[id] |= IS_IN_SIGHT;
    return states;
}

/* One row may have become several, and frames that were not shown may now stand below it. */
static void open_new_rows(Tree *from, const uint8_t *was, Tree *to, uint8_t *states)
{
    const Match *origins = match_by_samples(to->analysis, from->analysis);
    EACH_ID (id, &to->nodes) {
        Match origin = origins[id];
        if (!origin.found || !(was[origin.id] & IS_OPEN) || !tree_has_children(to, id))
            continue;
        NodeId parent = to->nodes.items[id].parent;
        if (origin.exact || (states[parent] && tree_position(to, id) == 0))
            states[id] |= IS_OPEN;
    }
}

void tree_carry_open(Tree *from, const U32Vec *from_open, Tree *to, U32Vec *to_open)
{
    AUTO_FREE Match *matches = match_nodes(from, from_open, to);
    AUTO_FREE uint8_t *was = open_states(from, from_open);
    AUTO_FREE uint8_t *states = NEW_ARRAY(uint8_t, to->nodes.count);
    states[0] = IS_OPEN | IS_IN_SIGHT;
    VEC_EACH (node, from_open) {
        NodeId id = matches[*node].id;
        if (!matches[*node].exact)
            continue;
        states[id] |= IS_OPEN;
        for (; was[*node] & IS_IN_SIGHT && !(states[id] & IS_IN_SIGHT);
             id = to->nodes.items[id].parent)
            states[id] = IS_OPEN | IS_IN_SIGHT;
    }
    if (can_share_samples(from, to))
        open_new_rows(from, was, to, states);
    to_open->count = 0;
    EACH_ID (id, &to->nodes)
        if (states[id])
            vec_push(to_open, id);
}

void analysis_node_path(const Analysis *analysis, NodeId node, Buffer *path)
{
    const Analysis *whole = analysis_canonical(analysis);
    if (!whole)
        return;
    const Match *matches = match_by_samples(analysis, whole);
    AUTO_VEC StringVec keys = {0};
    for (NodeId id = matches[node].id; id; id = whole->tree->nodes.items[id].parent)
        vec_push(&keys, tree_label(whole->tree, id)->key);
    for (size_t left = keys.count; left; left--)
        buffer_format(path, "%s%s", keys.items[left - 1], left > 1 ? "\n" : "");
}

/* Replaces the nodes with their children that have the key. */
static void follow_key(Tree *tree, U32Vec *nodes, const char *key, size_t length)
{
    U32Vec next = {0};
    VEC_EACH (node, nodes) {
        Children children = tree_children(tree, *node);
        for (size_t at = 0; at < children.count; at++) {
            const char *other = tree_label(tree, children.items[at])->key;
            if (strncmp(other, key, length) == 0 && !other[length])
                vec_push(&next, children.items[at]);
        }
    }
    vec_free(nodes);
    *nodes = next;
}

NodeId analysis_find_path(const Analysis *analysis, const char *path)
{
    const Analysis *whole = *path ? analysis_canonical(analysis) : NULL;
    if (!whole)
        return 0;
    AUTO_VEC U32Vec nodes = {0};
    vec_push(&nodes, 0);
    while (*path) {
        size_t length = strcspn(path, "\n");
        follow_key(whole->tree, &nodes, path, length);
        path += length + (path[length] == '\n');
    }
    if (!nodes.count)
        return 0;
    const Match *matches = match_by_samples(whole, analysis);
    VEC_EACH (node, &nodes) {
        NodeId shown = matches[*node].id;
        if (label_is_frame(tree_label(analysis->tree, shown)))
            return shown;
    }
    return 0;
}
