#include "analysis/node_path.h"

#include "analysis/tree/links.h"
#include "analysis/tree/tree_index.h"
#include "base/memory.h"

#include <string.h>

enum {
    LINKS_TRIED = 16,   /* of a node's many links, beside those that are the heaviest so far */
    NODES_UNSEEN = 2000 /* that are opened under closed groups, for when those are opened */
};

/* Of the rows that a node's frames went to, prefers one that shows them, then the heaviest. */
static void offer(Match *match, const Tree *to, NodeId node, bool exact)
{
    const Node *nodes = to->nodes.items;
    if (!match->found || exact > match->exact ||
        (exact == match->exact && node != match->id &&
         nodes[node].total.weight > nodes[match->id].total.weight))
        *match = (Match){node, true, exact};
}

/* Follows a sample of each of the node's links down the other tree. */
static Match match_by_samples(const Tree *from, NodeId node, Tree *to)
{
    const Analysis *source = analysis_lead(from->analysis), *target = analysis_lead(to->analysis);
    Match match = {0};
    if (source->selection.event != target->selection.event)
        return match;
    uint64_t heaviest = 0;
    size_t tried = 0;
    EACH_MEMBER (id, from, node) {
        uint64_t weight = from->analysis->cache->totals.items[id].weight;
        if (link_column(from->analysis, id) || (tried >= LINKS_TRIED && weight <= heaviest))
            continue;
        Id total = expand_shared_total(source, id, target);
        if (!total)
            continue;
        tried++;
        heaviest = MAX(heaviest, weight);
        uint64_t position = link_position(&source->links.items[id]);
        LinkId other = expand_toward(target, total, position);
        NodeId shown = tree_node_of(to, other);
        const Link *link = &to->analysis->links.items[other];
        offer(&match, to, shown,
              link_position(link) == position && link_has_row(to->analysis, link));
    }
    return match;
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

/* The matches found so far, by node of `from`. A toggle asks for the same ones several times. */
static Matches *matches_between(const Tree *from, const Tree *to, Matches *spare)
{
    AnalysisCache *cache = to->analysis->cache;
    const AnalysisCache *other = from->analysis->cache;
    if (from->inverted || cache->catalog != other->catalog)
        return spare;
    if (cache->matched_serial != other->serial)
        cache->matches.count = 0;
    cache->matched_serial = other->serial;
    return &cache->matches;
}

/* Where the two trees share no sample, as for two events or two profiles, and in inverted trees,
 * it goes by the functions along the path. */
static Match match_node(Tree *from, NodeId node, Tree *to, Matches *matches)
{
    vec_resize(matches, from->nodes.count);
    matches->items[0] = (Match){0, true, true};
    AUTO_VEC U32Vec unfound = {0};
    for (NodeId id = node; !matches->items[id].found; id = tree_parent(from, id)) {
        if (can_share_samples(from, to))
            matches->items[id] = match_by_samples(from, id, to);
        if (matches->items[id].found)
            break;
        vec_push(&unfound, id);
    }
    while (unfound.count) {
        NodeId id = unfound.items[--unfound.count];
        NodeId above = matches->items[tree_parent(from, id)].id;
        LabelId label = from->nodes.items[id].label;
        NodeId child =
            find_child(to, above, analysis_same_label(from->analysis, label, to->analysis));
        matches->items[id] = (Match){child ? child : above, true, child != 0};
    }
    return matches->items[node];
}

void tree_counterparts(Tree *from, NodeId *nodes, size_t count, Tree *to)
{
    AUTO_VEC Matches spare = {0};
    Matches *matches = matches_between(from, to, &spare);
    for (size_t at = 0; at < count; at++)
        nodes[at] = match_node(from, nodes[at], to, matches).id;
}

NodeId tree_counterpart(Tree *from, NodeId node, Tree *to)
{
    tree_counterparts(from, &node, 1, to);
    return node;
}

enum {
    IS_OPEN = 1,
    IS_IN_SIGHT = 2,
    IS_OPEN_BELOW = 4,
};

/* By node, as far as the tree had grown when one was last asked for. */
typedef struct {
    const Tree *tree;
    VEC(uint8_t) states;
} Opening;

static uint8_t *state_of(Opening *opening, NodeId node)
{
    while (node >= opening->states.count) {
        NodeId next = (NodeId)opening->states.count;
        uint8_t above = next ? opening->states.items[tree_parent(opening->tree, next)] : 0;
        vec_push(&opening->states, above & IS_OPEN_BELOW ? above : 0);
    }
    return &opening->states.items[node];
}

static Opening opening_of(const Tree *tree, const U32Vec *open)
{
    Opening opening = {.tree = tree};
    vec_resize(&opening.states, tree->nodes.count);
    uint8_t *states = opening.states.items;
    VEC_EACH (node, open)
        states[*node & ~NODE_OPEN_BELOW] = IS_OPEN | (*node & NODE_OPEN_BELOW ? IS_OPEN_BELOW : 0);
    states[0] |= IS_OPEN | IS_IN_SIGHT;
    EACH_ID (id, &tree->nodes) {
        uint8_t above = states[tree_parent(tree, id)];
        if (above & IS_OPEN_BELOW)
            states[id] = above;
        else if (above == (IS_OPEN | IS_IN_SIGHT))
            states[id] |= IS_IN_SIGHT;
    }
    return opening;
}

/* By label of `from`: whether a row of that function may have been open. The caller frees. */
static bool *open_labels(const Tree *from, const U32Vec *open)
{
    const Analysis *analysis = from->analysis;
    bool *labels = NEW_ARRAY(bool, analysis->labels.count);
    VEC_EACH (node, open) {
        if (*node & NODE_OPEN_BELOW)
            return memset(labels, true, analysis->labels.count);
        labels[analysis->function_labels[tree_label(from, *node)->function]] = true;
    }
    return labels;
}

/* One row may have become several, and frames that were not shown may now stand below it. */
static void open_new_rows(Tree *from, Opening *was, const bool *labels, Tree *to, Opening *now)
{
    const Analysis *lead = analysis_lead(to->analysis);
    AUTO_VEC U32Vec pending = {0}, groups = {0};
    vec_push(&pending, 0);
    for (size_t next_group = 0, unseen = 0; pending.count || next_group < groups.count;) {
        NodeId parent = pending.count ? pending.items[--pending.count] : groups.items[next_group++];
        if (next_group && ++unseen > NODES_UNSEEN)
            break;
        Children children = tree_children(to, parent);
        for (size_t at = 0; at < children.count; at++) {
            NodeId id = children.items[at];
            LinkId link = to->nodes.items[id].link;
            bool goes_on = !at && *state_of(now, parent);
            if (!tree_has_children(to, id) || link_column(to->analysis, link))
                continue;
            Id function = link_function(lead, &lead->links.items[link]);
            Match origin = goes_on || !function || labels[from->analysis->function_labels[function]]
                               ? match_by_samples(to, id, from)
                               : (Match){0};
            uint8_t before = origin.found ? *state_of(was, origin.id) : 0;
            if (before & IS_OPEN && (origin.exact || goes_on))
                *state_of(now, id) |= before & (IS_OPEN | IS_OPEN_BELOW);
            if ((*state_of(now, id) & (IS_OPEN | IS_OPEN_BELOW)) == IS_OPEN)
                vec_push(&pending, id);
            else if (!function && before & IS_OPEN)
                vec_push(&groups, id);
        }
    }
}

void tree_carry_open(Tree *from, const U32Vec *from_open, Tree *to, U32Vec *to_open)
{
    AUTO_VEC Matches spare = {0};
    Matches *matches = matches_between(from, to, &spare);
    Opening was = opening_of(from, from_open), now = {.tree = to};
    *state_of(&now, 0) = *state_of(&was, 0);
    VEC_EACH (marked, from_open) {
        NodeId node = *marked & ~NODE_OPEN_BELOW;
        Match match = match_node(from, node, to, matches);
        if (!match.exact)
            continue;
        uint8_t state = *state_of(&was, node);
        *state_of(&now, match.id) |= state & ~IS_IN_SIGHT;
        for (NodeId id = match.id; state & IS_IN_SIGHT && !(*state_of(&now, id) & IS_IN_SIGHT);
             id = tree_parent(to, id))
            *state_of(&now, id) |= IS_OPEN | IS_IN_SIGHT;
    }
    AUTO_FREE bool *labels = open_labels(from, from_open);
    if (can_share_samples(from, to))
        open_new_rows(from, &was, labels, to, &now);
    to_open->count = 0;
    for (NodeId id = 0; id < now.states.count; id++) {
        uint8_t state = now.states.items[id];
        bool is_implied = id && now.states.items[tree_parent(to, id)] & IS_OPEN_BELOW;
        if (state & IS_OPEN_BELOW ? !is_implied : state && id)
            vec_push(to_open, id | (state & IS_OPEN_BELOW ? NODE_OPEN_BELOW : 0));
    }
    vec_free(&was.states);
    vec_free(&now.states);
}

void analysis_node_path(const Analysis *analysis, NodeId node, Buffer *path)
{
    const Analysis *whole = analysis_canonical(analysis);
    if (!whole)
        return;
    AUTO_VEC StringVec keys = {0};
    for (NodeId id = match_by_samples(analysis->tree, node, whole->tree).id; id;
         id = tree_parent(whole->tree, id))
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
    VEC_EACH (node, &nodes) {
        NodeId shown = match_by_samples(whole->tree, *node, analysis->tree).id;
        if (label_is_frame(tree_label(analysis->tree, shown)))
            return shown;
    }
    return 0;
}
