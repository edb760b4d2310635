#include "analysis/diff/diff.h"

#include "analysis/diff/join.h"
#include "analysis/select/event.h"
#include "analysis/tree/diff_places.h"
#include "analysis/tree/links.h"
#include "base/memory.h"

#include <string.h>

typedef struct {
    Analysis *analysis;
    LabelId *labels; /* by its own label: the joined one */
} Side;

/* Addresses move in a rebuild, so those without a symbol are compared a module at a time. */
static LabelId *label_by_key(Analysis *joined, const Analysis *side)
{
    LabelId *labels = NEW_ARRAY(LabelId, side->labels.count);
    AUTO_BUFFER Buffer key = {0};
    EACH_ID (id, &side->labels) {
        const Label *label = &side->labels.items[id];
        const char *module = side->profile->modules.items[label->module].path;
        buffer_truncate(&key, 0);
        if (label->kind == LABEL_UNKNOWN && *module)
            buffer_format(&key, "[unknown %s]", path_base_name(module));
        else
            buffer_add(&key, label->key);
        labels[id] = label_for_text(joined, label_is_frame(label) ? LABEL_FUNCTION : LABEL_GROUP,
                                    buffer_text(&key), NULL);
    }
    return labels;
}

/* The one group that the other side lacks; 0 if there is none, or several. */
static LabelId lone_group(const Analysis *joined, const Side *side, const Side *other)
{
    AUTO_FREE bool *shared = NEW_ARRAY(bool, joined->labels.count);
    VEC_EACH (node, &other->analysis->tree->nodes)
        shared[other->labels[node->label]] = true;
    LabelId lone = 0;
    VEC_EACH (node, &side->analysis->tree->nodes) {
        LabelId label = side->labels[node->label];
        bool is_library = side->analysis->labels.items[node->label].origin != ORIGIN_MINE;
        if (joined->labels.items[label].kind != LABEL_GROUP || shared[label] || is_library)
            continue;
        if (lone && lone != label)
            return 0;
        lone = label;
    }
    return lone;
}

/* Two builds often run under two names, such as server-old and server-new. */
static void pair_renamed_command(const Analysis *joined, const Side *old, const Side *new)
{
    LabelId before = lone_group(joined, old, new), after = lone_group(joined, new, old);
    EACH_ID (id, &old->analysis->labels)
        if (before && after && old->labels[id] == before)
            old->labels[id] = after;
}

/* One label's name would be wrong for a row that holds others too, so that goes by its key. */
static const char *shared_name(const char *so_far, const Label *label, const char *key)
{
    bool by_key = label->kind == LABEL_UNKNOWN || label->kind == LABEL_GROUP ||
                  (so_far && strcmp(so_far, label->name) != 0);
    return by_key ? key : label->name;
}

static Label described(const Analysis *joined, const Label *label, const char *key, Id offset)
{
    Id function = label->function ? label->function + offset : 0;
    Id module = joined->profile->functions.items[function].module;
    return (Label){
        shared_name(NULL, label, key), key, label->kind, label->origin, function, module, 0};
}

/* Describes the labels and names the nodes that the side has, over whatever they were. */
static void name_rows(Analysis *joined, const Side *side, const ValueColumn *column)
{
    const Analysis *source = side->analysis;
    EACH_ID (id, &source->labels) {
        Label *row = &joined->labels.items[side->labels[id]];
        if (!row->function)
            *row = described(joined, &source->labels.items[id], row->key, column->function_offset);
    }
    AUTO_FREE bool *listed = NEW_ARRAY(bool, joined->labels.count);
    VEC_EACH (link, &source->links) {
        const Label *label = &source->labels.items[link->label];
        Label *row = &joined->labels.items[side->labels[link->label]];
        bool *seen = &listed[side->labels[link->label]];
        if (!link_is_listed(source, link))
            continue;
        if (!*seen)
            *row = described(joined, label, row->key, column->function_offset);
        row->name = shared_name(row->name, label, row->key);
        *seen = true;
    }
    Tree *tree = joined->tree;
    AUTO_FREE bool *named = NEW_ARRAY(bool, tree->nodes.count);
    EACH_ID (id, &source->tree->nodes) {
        NodeId node =
            joined->links.items[source->tree->nodes.items[id].link + column->link_offset].node;
        tree->names[node] = shared_name(named[node] ? tree->names[node] : NULL,
                                        tree_label(source->tree, id), tree_label(tree, node)->key);
        named[node] = true;
    }
}

/* The more rows a view has that could have changed, the more of a change is noise. */
static void measure(Analysis *joined, Diff *diff)
{
    const Selection *old = &diff->old->selection, *new = &diff->new->selection;
    const uint32_t *sites = frame_sites(joined);
    AUTO_FREE bool *labels = NEW_ARRAY(bool, joined->labels.count);
    AUTO_FREE bool *nodes = NEW_ARRAY(bool, joined->tree->nodes.count);
    AUTO_FREE bool *lines = NEW_ARRAY(bool, joined->profile->frames.count);
    size_t function_count = 0, node_count = 0, line_count = 0;
    const Amount *selves = links_selves(joined);
    EACH_ID (id, &joined->links) {
        const Link *link = &joined->links.items[id];
        if (!selves[id].samples)
            continue;
        function_count += !labels[link->label];
        node_count += !nodes[link->node];
        line_count += !lines[sites[link->frame]];
        labels[link->label] = nodes[link->node] = lines[sites[link->frame]] = true;
    }
    diff->functions = yardstick_new(diff->basis, old, new, function_count);
    diff->nodes = yardstick_new(diff->basis, old, new, node_count);
    diff->lines = yardstick_new(diff->basis, old, new, MAX(line_count, function_count));
    Yardstick whole = yardstick_new(DIFF_BY_WEIGHT, old, new, 1);
    diff->total = change_measure(diff->old->tree->nodes.items[0].total,
                                 diff->new->tree->nodes.items[0].total, &whole);
}

static Error *check_comparable(const Analysis *old, const Analysis *new)
{
    const Event *old_event = &old->profile->events.items[old->selection.event];
    const Event *new_event = &new->profile->events.items[new->selection.event];
    if (!old->selection.sum.weight || !new->selection.sum.weight)
        return error_new("the %s profile has no samples to compare",
                         old->selection.sum.weight ? "new" : "old");
    if (!events_are_alike(old_event, new_event))
        return error_new("cannot compare unlike events: the old profile shows %s and the new one "
                         "%s; pick one that both have with --event, or record again",
                         old_event->name, new_event->name);
    return NULL;
}

static void add_columns(Analysis *joined, const Side *old, const Side *new)
{
    const Profile *before = old->analysis->profile, *after = new->analysis->profile;
    Id offset = (Id)after->functions.count - 1;
    LabelId *labels = joined->function_labels =
        NEW_ARRAY(LabelId, offset + before->functions.count);
    EACH_ID (id, &after->functions)
        labels[id] = new->labels[new->analysis->function_labels[id]];
    EACH_ID (id, &before->functions)
        labels[offset + id] = old->labels[old->analysis->function_labels[id]];
    joined->profile = diff_places_new(before, after, labels, joined->labels.count);
    join_add(joined, new->analysis, new->labels, 0, 0);
    join_add(joined, old->analysis, old->labels, (Id)after->frames.count - 1, offset);
}

Error *diff_new(Analysis **old, Analysis **new, DiffBasis basis, Analysis **result)
{
    TRY(check_comparable(*old, *new));
    tree_complete((*old)->tree);
    tree_complete((*new)->tree);
    Analysis *joined = *result = join_start(*new);
    Diff *diff = joined->diff = NEW(Diff);
    *diff = (Diff){.old = *old, .new = *new, .basis = basis};
    AUTO_FREE LabelId *old_labels = label_by_key(joined, *old);
    AUTO_FREE LabelId *new_labels = label_by_key(joined, *new);
    Side before = {*old, old_labels}, after = {*new, new_labels};
    *old = *new = NULL;

    pair_renamed_command(joined, &before, &after);
    add_columns(joined, &before, &after);
    join_finish(joined);
    joined->tree->names = NEW_ARRAY(const char *, joined->tree->nodes.count);
    name_rows(joined, &before, &joined->columns.items[COLUMN_OLD]);
    name_rows(joined, &after, &joined->columns.items[COLUMN_NEW]);
    measure(joined, diff);
    return NULL;
}

bool diff_exceeds(const Analysis *analysis, double percent, FlatRow *culprit)
{
    AUTO_VEC FlatRows rows = {0};
    flat_list(analysis, FLAT_BY_FUNCTION, &rows);
    bool grew =
        rows.count && change_exceeds(values_change(&rows.items->values, PART_SELF), percent);
    *culprit = grew ? rows.items[0] : (FlatRow){0};
    return grew || (analysis->diff->basis == DIFF_BY_WEIGHT &&
                    change_exceeds(analysis->diff->total, percent));
}
