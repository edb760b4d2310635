#include "analysis/tree/merge.h"

#include "analysis/tree/links.h"
#include "analysis/tree/tree_index.h"
#include "base/memory.h"

/* `next` first joins a link to its siblings, and later to the other links of its node. */
typedef struct {
    LinkId first_child, next;
} Chain;

/* A node whose children are still to be made. */
typedef struct {
    NodeId node;
    LinkId first_link;
} Pending;

typedef struct {
    Analysis *analysis;
    Tree *tree;
    Chain *chains; /* by link */
    VEC(Pending) pending;
    U32Vec newest;         /* by key: the last node made for it */
    const uint32_t *sites; /* NULL unless call sites are split */
    Map site_keys;
    U32Vec path;      /* by depth: the labels above the node being merged */
    uint32_t *depths; /* by label: where it last joined that path */
} Merger;

/* A link outside the focus lends its `node` to name the group or root that its children join. */
static void chain_siblings(Merger *merger)
{
    const Analysis *analysis = merger->analysis;
    Link *links = analysis->links.items;
    EACH_ID (id, &analysis->links) {
        LinkId parent = link_collapsed(analysis, links[id].parent);
        if (links[parent].marks & MARK_OUTSIDE)
            parent = links[parent].node;
        if (links[id].marks & MARK_OUTSIDE) {
            links[id].node = parent;
        } else if (link_collapsed(analysis, id) == id) {
            merger->chains[id].next = merger->chains[parent].first_child;
            merger->chains[parent].first_child = id;
        }
    }
}

static uint32_t call_site_key(Merger *merger, const Link *link)
{
    const Link *caller = &merger->analysis->links.items[link->parent];
    uint32_t site = caller->marks & MARK_OUTSIDE ? 0 : merger->sites[caller->frame];
    uint32_t key = map_get_or_put(&merger->site_keys, map_pair(link->label, site),
                                  (uint32_t)merger->site_keys.count + 1);
    if (key >= merger->newest.count)
        vec_resize(&merger->newest, key + 1);
    return key;
}

static void make_children(Merger *merger, Pending parent)
{
    Tree *tree = merger->tree;
    Chain *chains = merger->chains;
    NodeId first_node = (NodeId)tree->nodes.count;
    size_t first_pending = merger->pending.count;
    uint32_t depth = tree->nodes.items[parent.node].depth + 1;
    LinkId member = parent.first_link;
    do {
        for (LinkId id = chains[member].first_child, next; id; id = next) {
            Link *link = &merger->analysis->links.items[id];
            uint32_t key = merger->sites ? call_site_key(merger, link) : link->label;
            NodeId *child = &merger->newest.items[key];
            if (*child < first_node) {
                Node row = {
                    .parent = parent.node, .label = link->label, .link = id, .depth = depth};
                *child = table_add(&tree->nodes, row);
                vec_push(&merger->pending, (Pending){*child, 0});
            }
            Node *node = &tree->nodes.items[link->node = *child];
            node->link = MIN(node->link, id);
            node_absorb(node, link);

            Pending *pending = &merger->pending.items[first_pending + *child - first_node];
            next = chains[id].next;
            __builtin_prefetch(&merger->analysis->links.items[chains[id].first_child]);
            __builtin_prefetch(&chains[chains[id].first_child]);
            chains[id].next = pending->first_link;
            pending->first_link = id;
        }
        member = chains[member].next;
    } while (member);
}

static void mark_if_recursive(Merger *merger, Node *node)
{
    uint32_t *earlier = &merger->depths[node->label];
    if (*earlier >= node->depth || merger->path.items[*earlier] != node->label)
        *earlier = node->depth;
    else if (merger->analysis->labels.items[node->label].kind == LABEL_FUNCTION)
        node->marks |= MARK_RECURSIVE;
    merger->path.count = node->depth;
    vec_push(&merger->path, node->label);
}

static void make_nodes(Analysis *analysis, Tree *tree)
{
    AUTO_FREE Chain *chains = NEW_ARRAY(Chain, analysis->links.count);
    AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, analysis->labels.count);
    Merger merger = {
        .analysis = analysis,
        .tree = tree,
        .chains = chains,
        .sites = analysis_splits_call_sites(analysis) ? frame_sites(analysis) : NULL,
        .depths = depths,
    };
    vec_resize(&merger.newest, analysis->labels.count);
    chain_siblings(&merger);
    vec_push(&merger.pending, (Pending){0});
    while (merger.pending.count) {
        Pending pending = merger.pending.items[--merger.pending.count];
        mark_if_recursive(&merger, &tree->nodes.items[pending.node]);
        make_children(&merger, pending);
    }
    vec_free(&merger.pending);
    vec_free(&merger.newest);
    vec_free(&merger.path);
    map_free(&merger.site_keys);
}

/* Gives a node to the links that have no row: those outside the focus, and collapsed calls. */
static void place_other_links(Analysis *analysis, const uint16_t *nestings)
{
    Link *links = analysis->links.items;
    EACH_ID (id, &analysis->links) {
        Link *link = &links[id];
        if (link->marks & MARK_OUTSIDE) {
            link->node = links[link->node].node;
        } else if (nestings && nestings[id]) {
            link->node = links[link_collapsed(analysis, id)].node;
            Node *node = &analysis->tree->nodes.items[link->node];
            node_absorb(node, link);
            node->marks |= MARK_RECURSIVE;
            node->recursion_depth = MAX(node->recursion_depth, nestings[id]);
        }
    }
}

static void add_amounts(const Analysis *analysis, Tree *tree)
{
    Node *nodes = tree->nodes.items;
    const End *ends = analysis->cache->ends.items;
    const Link *links = analysis->links.items;
    size_t others = analysis->columns.count - 1;
    vec_resize(&tree->others, tree->nodes.count * others);
    for (size_t at = 0, count = analysis->cache->ends.count; at < count; at++) {
        __builtin_prefetch(&nodes[links[ends[MIN(at + 16, count - 1)].link].node].self);
        node_add(tree, links[ends[at].link].node, link_column(analysis, ends[at].link), PART_SELF,
                 ends[at].amount);
    }
    for (NodeId id = (NodeId)tree->nodes.count - 1; id > 0; id--) {
        amount_add(&nodes[id].total, nodes[id].self);
        amount_add(&nodes[nodes[id].parent].total, nodes[id].total);
        for (size_t at = 0; at < others; at++) {
            Value *value = &tree->others.items[id * others + at];
            amount_add(&value->total, value->self);
            node_add(tree, nodes[id].parent, at + 1, PART_TOTAL, value->total);
        }
    }
}

/* Collapsing takes the samples of a cycle's inner frames to its first, and can leave rows empty. */
static void remove_empty_nodes(Analysis *analysis, Tree *tree)
{
    Node *nodes = tree->nodes.items;
    AUTO_FREE NodeId *moved = NEW_ARRAY(NodeId, tree->nodes.count);
    NodeId count = 1;
    size_t others = analysis->columns.count - 1;
    EACH_ID (id, &tree->nodes) {
        Node node = nodes[id];
        node.parent = moved[node.parent];
        bool has_samples = node.total.samples;
        for (size_t at = 0; at < others; at++) {
            Value value = tree->others.items[count * others + at] =
                tree->others.items[id * others + at];
            has_samples |= value.total.samples != 0;
        }
        moved[id] = has_samples ? count : node.parent;
        if (has_samples)
            nodes[count++] = node;
    }
    if (count == tree->nodes.count)
        return;
    tree->nodes.count = count;
    VEC_EACH (link, &analysis->links)
        link->node = moved[link->node];
}

void links_merge(Analysis *analysis)
{
    const uint16_t *nestings = analysis->cache->nestings;
    Tree *tree = analysis->tree = tree_new(analysis, false);
    vec_reserve(&tree->nodes, analysis->links.count);
    make_nodes(analysis, tree);
    if (nestings || analysis->shape.steps.count)
        place_other_links(analysis, nestings);
    add_amounts(analysis, tree);
    if (nestings)
        remove_empty_nodes(analysis, tree);
}
