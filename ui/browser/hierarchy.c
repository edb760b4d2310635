#include "ui/browser/hierarchy.h"

#include "analysis/node_path.h"
#include "analysis/select/event.h"
#include "base/memory.h"
#include "ui/browser/cells.h"
#include "ui/browser/subject.h"

#include <string.h>

const char *hierarchy_name(Tree *tree, NodeId node)
{
    if (node)
        return tree_name(tree, node);
    const Analysis *analysis = tree->analysis;
    return event_is_wall(&analysis->profile->events.items[analysis->selection.event])
               ? "all time"
               : "all samples";
}

Amount hierarchy_whole(Tree *tree, const Browser *browser, NodeId top, NodeId parent)
{
    return browser->numbers == NUMBERS_OF_ZOOM     ? tree->nodes.items[top].total
           : browser->numbers == NUMBERS_OF_PARENT ? tree->nodes.items[parent].total
                                                   : browser->analysis->selection.sum;
}

bool hierarchy_contains(Tree *tree, NodeId top, NodeId node)
{
    while (top && node > top)
        node = tree_parent(tree, node);
    return !top || node == top;
}

NodeId hierarchy_first(Tree *tree)
{
    Children children = tree_children(tree, 0);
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
    while (!tree->analysis->diff && end != from && nodes[end].parent != from &&
           nodes[end].total.weight < least)
        end = nodes[end].parent;
    return end;
}

NodeId hierarchy_hot_path(Tree *tree, NodeId from)
{
    return last_hot(tree, from, tree_hot_path(tree, from));
}

NodeId hierarchy_opening(Tree *tree)
{
    return last_hot(tree, 0,
                    tree->analysis->diff ? tree_hot_path(tree, 0) : tree_hot_own_code(tree));
}

NodeId hierarchy_find(Tree *tree, const Subject *subject, NodeId present)
{
    if (subject->tree == tree)
        return subject->node;
    NodeId best = subject->label == tree->nodes.items[present].label ? 0 : subject_node(subject);
    return best ? best : present;
}

/* A name that is exactly what was typed beats any other. */
static NodeId best_match(Tree *tree, const Browser *browser, NodeId top)
{
    tree_complete(tree);
    size_t size = tree->nodes.count;
    AUTO_FREE bool *inside = NEW_ARRAY(bool, size);
    NodeId best = 0;
    bool best_is_exact = false;
    for (NodeId node = top; node < size; node++) {
        inside[node] = node == top || inside[tree_parent(tree, node)];
        if (!inside[node] || !label_matches(browser, tree->nodes.items[node].label))
            continue;
        bool exact = strcmp(hierarchy_name(tree, node), browser->sought) == 0;
        if (!best || exact > best_is_exact ||
            (exact == best_is_exact && tree_prominence(tree, node) > tree_prominence(tree, best))) {
            best = node;
            best_is_exact = exact;
        }
    }
    return best;
}

NodeId hierarchy_seek(Tree *tree, const Browser *browser, NodeId top, NodeId from, Seek seek)
{
    if (!browser->sought)
        return 0;
    if (seek == SEEK_BEST)
        return best_match(tree, browser, top);
    return search_step(&browser->search, tree, top, from, seek == SEEK_NEXT);
}
