#include "analysis/place.h"

#include "analysis/internal.h"
#include "base/memory.h"

#include <string.h>

typedef struct {
    uint32_t id;
    bool found, exact; /* otherwise it is the nearest caller that is shown */
} Match;

/* Grows along every path, whichever frames are shown. */
static uint64_t link_position(const Link *link)
{
    return map_pair(link->stack, link->rank);
}

/* Walks up each sample's stack on both sides at once. */
static Match *match_links(const Analysis *from, const Analysis *to)
{
    Match *matches = NEW_ARRAY(Match, from->links.count);
    VEC_EACH (end, &from->cache->ends) {
 LinkId other = to->leaves[end->total];
        if (!other)
            continue;
        for (LinkId id = end->link; id && !matches[id].found;
             id = from->links.items[id].parent) {
            uint64_t position = link_position(&from->links.items[id]);
            while (link_position(&to->links.items[other]) > position)
                other = to->links.items[other].parent;
            const Link *link = &to->links.items[other];
            bool exact = link_position(link) == position && !(link->marks & MARK_OUTSIDE);
            matches[id] = (Match){other, true, exact};
        }
    }
    return matches;
}

/* By node of `from`: the node of `to` that holds its heaviest link. */
static Match *match_by_samples(const Analysis *from, const Analysis *to)
{
    AUTO_FREE Match *links = match_links(from, to);
    const Amount *totals = links_totals(from);
    Match *matches = NEW_ARRAY(Match, from->tree->nodes.count);
    AUTO_FREE uint64_t *heaviest = NEW_ARRAY(uint64_t, from->tree->nodes.count);
    EACH_ID (id, &from->links) {
        const Link *link = &from->links.items[id];
        Match *match = &matches[link->node];
        if (!links[id].found || link->marks & MARK_OUTSIDE ||
            link->label != from->tree->nodes.items[link->node].label)
            continue;
        if (links[id].exact != match->exact ? links[id].exact
                                            : totals[id].samples > heaviest[link->node]) {
            *match = (Match){to->links.items[links[id].id].node, true, links[id].exact};
            heaviest[link->node] = totals[id].samples;
        }
    }
    return matches;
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

/* Matches the wanted nodes and their ancestors. Where the two trees share no sample, as for two
 * events, and in inverted trees, it goes by the functions along the path. */
static Match *match_nodes(Tree *from, const U32Vec *wanted, Tree *to)
{
    size_t count = from->nodes.count;
    Match *matches =
        from->inverted ? NEW_ARRAY(Match, count) : match_by_samples(from->analysis, to->analysis);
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

NodeId tree_counterpart(Tree *from, NodeId node, Tree *to)
{
    AUTO_FREE Match *matches = match_nodes(from, &(U32Vec){&node, 1, 1}, to);
    return matches[node].id;
}

enum { IS_OPEN = 1, IS_IN_SIGHT = 2 };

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
    AUTO_FREE Match *origins = match_by_samples(to->analysis, from->analysis);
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
    if (!to->inverted)
        open_new_rows(from, was, to, states);
    to_open->count = 0;
    EACH_ID (id, &to->nodes)
        if (states[id])
            vec_push(to_open, id);
}

/* The tree that paths are written in: every frame, repaired, ungrouped and unfiltered. NULL if it
 * is too large to make. */
static const Analysis *canonical(const Analysis *analysis)
{
    AnalysisCache *cache = analysis->cache;
    Shape shape = {.group = GROUP_NONE, .idle = IDLE_INCLUDE, .event = analysis->shape.event};
    if (!cache->canonical)
        error_free(analysis_new(analysis->profile, &shape, analysis, NULL, &cache->canonical));
    return cache->canonical;
}

void analysis_node_path(const Analysis *analysis, NodeId node, Buffer *path)
{
    const Analysis *whole = canonical(analysis);
    if (!whole)
        return;
    AUTO_FREE Match *matches = match_by_samples(analysis, whole);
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
    const Analysis *whole = *path ? canonical(analysis) : NULL;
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
    AnalysisCache *cache = analysis->cache;
    if (!cache->canonical_nodes) {
        AUTO_FREE Match *matches = match_by_samples(whole, analysis);
        cache->canonical_nodes = NEW_ARRAY(NodeId, whole->tree->nodes.count);
        EACH_ID (id, &whole->tree->nodes)
            cache->canonical_nodes[id] = matches[id].id;
    }
    VEC_EACH (node, &nodes) {
        NodeId shown = cache->canonical_nodes[*node];
        if (label_is_frame(tree_label(analysis->tree, shown)))
            return shown;
    }
    return 0;
}
