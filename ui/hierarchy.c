#include "ui/hierarchy.h"

#include "analysis/place.h"
#include "base/memory.h"
#include "ui/cells.h"
#include "ui/subject.h"

#include <math.h>
#include <string.h>

Hierarchy hierarchy_of(const Browser *browser)
{
    return (Hierarchy){browser->diff ? NULL : browser->analysis->tree, browser->diff};
}

size_t hierarchy_size(Hierarchy hierarchy)
{
    return hierarchy.tree ? hierarchy.tree->nodes.count : hierarchy.diff->nodes.count;
}

NodeId hierarchy_parent(Hierarchy hierarchy, NodeId node)
{
    return hierarchy.tree ? hierarchy.tree->nodes.items[node].parent
                          : hierarchy.diff->nodes.items[node].parent;
}

uint32_t hierarchy_depth(Hierarchy hierarchy, NodeId node)
{
    return hierarchy.tree ? hierarchy.tree->nodes.items[node].depth
                          : hierarchy.diff->nodes.items[node].depth;
}

Children hierarchy_children(Hierarchy hierarchy, NodeId node)
{
    return hierarchy.tree ? tree_children(hierarchy.tree, node)
                          : diff_children(hierarchy.diff, node);
}

bool hierarchy_has_children(Hierarchy hierarchy, NodeId node)
{
    return hierarchy.tree ? tree_has_children(hierarchy.tree, node)
                          : diff_children(hierarchy.diff, node).count > 0;
}

size_t hierarchy_position(Hierarchy hierarchy, NodeId node)
{
    if (hierarchy.tree)
        return tree_position(hierarchy.tree, node);
    Children siblings = hierarchy_children(hierarchy, hierarchy_parent(hierarchy, node));
    size_t position = 0;
    while (siblings.items[position] != node)
        position++;
    return position;
}

const char *hierarchy_name(Hierarchy hierarchy, NodeId node)
{
    return !node            ? "all samples"
           : hierarchy.tree ? tree_label(hierarchy.tree, node)->name
                            : hierarchy.diff->nodes.items[node].name;
}

Subject hierarchy_subject(Hierarchy hierarchy, NodeId node)
{
    if (hierarchy.tree)
        return subject_of_node(hierarchy.tree, node);
    Subject subject = subject_of_change(hierarchy.diff, &hierarchy.diff->nodes.items[node]);
    subject.node = node;
    return subject;
}

Amount hierarchy_total(Hierarchy hierarchy, NodeId node)
{
    return hierarchy.tree ? hierarchy.tree->nodes.items[node].total
                          : hierarchy.diff->nodes.items[node].total.new;
}

Amount hierarchy_whole(Hierarchy hierarchy, const Browser *browser, NodeId top, NodeId parent)
{
    return browser->numbers == NUMBERS_OF_ZOOM     ? hierarchy_total(hierarchy, top)
           : browser->numbers == NUMBERS_OF_PARENT ? hierarchy_total(hierarchy, parent)
                                                   : browser->analysis->selection.sum;
}

bool hierarchy_contains(Hierarchy hierarchy, NodeId top, NodeId node)
{
    while (top && node > top)
        node = hierarchy_parent(hierarchy, node);
    return !top || node == top;
}

NodeId hierarchy_first(Hierarchy hierarchy)
{
    Children children = hierarchy_children(hierarchy, 0);
    return children.count == 1 ? children.items[0] : 0;
}

/* Where time is spread thin, the heaviest child is soon not hot at all. */
static NodeId last_hot(const Tree *tree, NodeId from, NodeId end)
{
    enum {
        HOT_PERCENT = 5
    };
    const Node *nodes = tree->nodes.items;
    uint64_t least = weight_at_percent(nodes[from].total, HOT_PERCENT);
    while (end != from && nodes[end].parent != from && nodes[end].total.weight < least)
        end = nodes[end].parent;
    return end;
}

NodeId hierarchy_hot_path(Hierarchy hierarchy, NodeId from)
{
    if (hierarchy.tree)
        return last_hot(hierarchy.tree, from, tree_hot_path(hierarchy.tree, from));
    for (;;) {
        Children children = diff_children(hierarchy.diff, from);
        if (!children.count || (children.count > 1 &&
                                !hierarchy.diff->nodes.items[children.items[0]].total.significant))
            return from;
        from = children.items[0];
    }
}

NodeId hierarchy_opening(Hierarchy hierarchy)
{
    return hierarchy.tree ? last_hot(hierarchy.tree, 0, tree_hot_own_code(hierarchy.tree))
                          : hierarchy_hot_path(hierarchy, 0);
}

/* How much a node matters among others of its function. */
static double prominence(Hierarchy hierarchy, NodeId node)
{
    return hierarchy.tree ? (double)hierarchy.tree->nodes.items[node].total.weight
                          : fabs(hierarchy.diff->nodes.items[node].total.percent);
}

NodeId hierarchy_find(Hierarchy hierarchy, const Subject *subject, NodeId present)
{
    Subject here = hierarchy_subject(hierarchy, present);
    if (subject->tree && subject->tree == hierarchy.tree)
        return subject->node;
    if (hierarchy.diff && subject->node)
        return subject->node;
    if (!subject->label || subject_is_same_function(subject, &here))
        return present;
    NodeId best = hierarchy.tree ? subject_node(subject) : 0;
    for (NodeId node = 1; hierarchy.diff && node < hierarchy.diff->nodes.count; node++) {
        const DiffRow *row = &hierarchy.diff->nodes.items[node];
        LabelId label = subject->analysis == hierarchy.diff->old ? row->old_label : row->new_label;
        if (label == subject->label &&
            (!best || prominence(hierarchy, node) > prominence(hierarchy, best)))
            best = node;
    }
    return best ? best : present;
}

static bool node_matches(Hierarchy hierarchy, const Browser *browser, NodeId node)
{
    if (hierarchy.tree)
        return label_matches(browser, browser->analysis, hierarchy.tree->nodes.items[node].label);
    Subject subject = hierarchy_subject(hierarchy, node);
    return label_matches(browser, subject.analysis, subject.label);
}

/* A name that is exactly what was typed beats any other. */
static NodeId best_match(Hierarchy hierarchy, const Browser *browser, NodeId top)
{
    size_t size = hierarchy_size(hierarchy);
    AUTO_FREE bool *inside = NEW_ARRAY(bool, size);
    NodeId best = 0;
    bool best_is_exact = false;
    for (NodeId node = top; node < size; node++) {
        inside[node] = node == top || inside[hierarchy_parent(hierarchy, node)];
        if (!inside[node] || !node_matches(hierarchy, browser, node))
            continue;
        bool exact = strcmp(hierarchy_name(hierarchy, node), browser->sought) == 0;
        if (!best || exact > best_is_exact ||
            (exact == best_is_exact && prominence(hierarchy, node) > prominence(hierarchy, best))) {
            best = node;
            best_is_exact = exact;
        }
    }
    return best;
}

/* In the order of ids, which visits each match of a diff once. */
static NodeId adjacent_change(Hierarchy hierarchy, const Browser *browser, NodeId top, NodeId from,
                              bool forward)
{
    size_t size = hierarchy_size(hierarchy);
    for (size_t step = 1; step <= size; step++) {
        NodeId node = (NodeId)((from + (forward ? step : size - step)) % size);
        if (node_matches(hierarchy, browser, node) && hierarchy_contains(hierarchy, top, node))
            return node;
    }
    return 0;
}

NodeId hierarchy_seek(Hierarchy hierarchy, const Browser *browser, NodeId top, NodeId from,
                      Seek seek)
{
    if (!browser->sought)
        return 0;
    if (seek == SEEK_BEST)
        return best_match(hierarchy, browser, top);
    return hierarchy.tree
               ? search_step(&browser->search, hierarchy.tree, top, from, seek == SEEK_NEXT)
               : adjacent_change(hierarchy, browser, top, from, seek == SEEK_NEXT);
}

static uint64_t step_key(const Diff *diff, NodeId parent, NodeId node)
{
    Subject subject = subject_of_change(diff, &diff->nodes.items[node]);
    const char *key = subject.analysis->labels.items[subject.label].key;
    return hash_bytes(key, strlen(key)) ^ hash_mix(parent);
}

/* Follows each path of keys as far as the other diff has it, passing over frames that are gone. */
static void carry_changes(const Diff *from, const Diff *to, NodeId *nodes, size_t count)
{
    Map steps = {0};
    EACH_ID (node, &to->nodes)
        map_get_or_put(&steps, step_key(to, to->nodes.items[node].parent, node), node);
    AUTO_FREE NodeId *places = NEW_ARRAY(NodeId, from->nodes.count);
    EACH_ID (node, &from->nodes) {
        NodeId parent = places[from->nodes.items[node].parent];
        NodeId found = map_get(&steps, step_key(from, parent, node));
        places[node] = found ? found : parent;
    }
    for (size_t at = 0; at < count; at++)
        nodes[at] = places[nodes[at]];
    map_free(&steps);
}

void hierarchy_carry(Hierarchy from, Hierarchy to, NodeId *nodes, size_t count)
{
    if (from.diff && count)
        carry_changes(from.diff, to.diff, nodes, count);
    for (size_t at = 0; from.tree && at < count; at++)
        nodes[at] = tree_counterpart(from.tree, nodes[at], to.tree);
}

void hierarchy_carry_open(Hierarchy from, Hierarchy to, U32Vec *open)
{
    if (from.diff) {
        hierarchy_carry(from, to, open->items, open->count);
        return;
    }
    U32Vec carried = {0};
    tree_carry_open(from.tree, open, to.tree, &carried);
    vec_free(open);
    *open = carried;
}
