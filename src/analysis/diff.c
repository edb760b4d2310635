#include "analysis/diff.h"

#include "analysis/change.h"
#include "analysis/event.h"
#include "analysis/internal.h"
#include "base/memory.h"

#include <string.h>

typedef struct DiffIndex {
    Interner keys;
    uint32_t *starts; /* row N's children are children[starts[N]..starts[N + 1]] */
    NodeId *children;
} DiffIndex;

typedef struct {
    const Analysis *analysis;
    bool is_new;
    uint32_t *keys; /* by label: its number among the keys of both sides */
} Side;

/* Addresses move in a rebuild, so those without a symbol are compared a module at a time. */
static uint32_t *number_keys(const Analysis *analysis, Interner *keys)
{
    uint32_t *numbers = NEW_ARRAY(uint32_t, analysis->labels.count);
    AUTO_BUFFER Buffer key = {0};
    EACH_ID (id, &analysis->labels) {
        const Label *label = &analysis->labels.items[id];
        const char *module = analysis->profile->modules.items[label->module].path;
        buffer_truncate(&key, 0);
        if (label->kind == LABEL_UNKNOWN && *module)
            buffer_format(&key, "[unknown %s]", path_base_name(module));
        else
            buffer_add(&key, label->key);
        /* The NUL keeps a command apart from a function of its name. */
        size_t length = key.length + (label->kind == LABEL_GROUP);
        numbers[id] = interner_add(keys, buffer_text(&key), length, NULL);
    }
    return numbers;
}

/* The key of the one group that the other side lacks; 0 if there is none, or several. */
static uint32_t lone_group(const Side *side, const Side *other, size_t key_count)
{
    AUTO_FREE bool *shared = NEW_ARRAY(bool, key_count + 1);
    VEC_EACH (node, &other->analysis->tree->nodes)
        shared[other->keys[node->label]] = true;
    uint32_t lone = 0;
    VEC_EACH (node, &side->analysis->tree->nodes) {
        uint32_t key = side->keys[node->label];
        if (side->analysis->labels.items[node->label].kind != LABEL_GROUP || shared[key])
            continue;
        if (lone && lone != key)
            return 0;
        lone = key;
    }
    return lone;
}

/* Two builds often run under two names, such as server-old and server-new. */
static void pair_renamed_command(Side *old, const Side *new, size_t key_count)
{
    uint32_t old_key = lone_group(old, new, key_count), new_key = lone_group(new, old, key_count);
    EACH_ID (id, &old->analysis->labels)
        if (old_key && new_key && old->keys[id] == old_key)
            old->keys[id] = new_key;
}

static void add_to_row(const Diff *diff, const Side *side, LabelId id, Amount self, Amount total,
                       DiffRow *row)
{
    LabelId *label = side->is_new ? &row->new_label : &row->old_label;
    if (id && id != *label) {
        /* One label's name would be wrong for a row that holds others too. */
        const Label *named = &side->analysis->labels.items[id];
        const char *key = interner_key(&diff->index->keys, side->keys[id]);
        bool by_key = named->kind == LABEL_UNKNOWN || named->kind == LABEL_GROUP ||
                      (*label && strcmp(row->name, named->name) != 0);
        row->name = by_key ? key : named->name;
        *label = *label ? *label : id;
    }
    amount_add(side->is_new ? &row->self.new : &row->self.old, self);
    amount_add(side->is_new ? &row->total.new : &row->total.old, total);
}

/* `places` holds, by key, 1 + the index of its row. */
static void add_functions(Diff *diff, const Side *side, uint32_t *places)
{
    const Analysis *analysis = side->analysis;
    const Amount *selves = links_selves(analysis), *totals = links_totals(analysis);
    AUTO_FREE uint32_t *outermost = NEW_ARRAY(uint32_t, analysis->links.count);
    EACH_ID (id, &analysis->links)
        if (link_is_listed(analysis, &analysis->links.items[id]))
            outermost[id] = side->keys[analysis->links.items[id].label];
    ancestry_keep_outermost(links_ancestry(analysis), outermost, diff->index->keys.keys.count + 1);
    EACH_ID (id, &analysis->links) {
        const Link *link = &analysis->links.items[id];
        if (!link_is_listed(analysis, link))
            continue;
        uint32_t *place = &places[side->keys[link->label]];
        if (!*place)
            *place = table_add(&diff->functions, (DiffRow){0}) + 1;
        add_to_row(diff, side, link->label, selves[id], outermost[id] ? totals[id] : (Amount){0},
                   &diff->functions.items[*place - 1]);
    }
}

static void add_nodes(Diff *diff, const Side *side, Map *children)
{
    const Tree *tree = side->analysis->tree;
    AUTO_FREE NodeId *rows = NEW_ARRAY(NodeId, tree->nodes.count);
    add_to_row(diff, side, 0, (Amount){0}, tree->nodes.items[0].total, &diff->nodes.items[0]);
    EACH_ID (id, &tree->nodes) {
        const Node *node = &tree->nodes.items[id];
        NodeId parent = rows[node->parent], fresh = (NodeId)diff->nodes.count;
        rows[id] = map_get_or_put(children, map_pair(parent, side->keys[node->label]), fresh);
        if (rows[id] == fresh)
            vec_push(&diff->nodes, (DiffRow){.parent = parent, .depth = node->depth});
        add_to_row(diff, side, node->label, node->self, node->total, &diff->nodes.items[rows[id]]);
    }
}

static void measure_rows(DiffRows *rows, Yardstick yardstick)
{
    size_t tested = 0;
    VEC_EACH (row, rows)
        tested += row->self.old.samples || row->self.new.samples;
    yardstick.deviations = noise_deviations(tested);
    VEC_EACH (row, rows) {
        change_measure(&row->self, &yardstick);
        change_measure(&row->total, &yardstick);
    }
}

static int compare_functions(const void *left, const void *right)
{
    const DiffRow *one = left, *other = right;
    bool has_self = one->self.old.samples || one->self.new.samples;
    int order = COMPARE(other->self.old.samples || other->self.new.samples, has_self);
    if (!order)
        order = change_compare(&one->self, &other->self);
    if (!order)
        order = change_compare(&one->total, &other->total);
    return order ? order : strcmp(one->name, other->name);
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const DiffRow *rows = context;
    const DiffRow *one = &rows[*(const NodeId *)left], *other = &rows[*(const NodeId *)right];
    int order = COMPARE(one->parent, other->parent);
    if (!order)
        order = change_compare(&one->total, &other->total);
    return order ? order : strcmp(one->name, other->name);
}

static void order_children(Diff *diff)
{
    DiffIndex *index = diff->index;
    size_t count = diff->nodes.count;
    index->starts =
        child_lists(&diff->nodes.items->parent, sizeof(DiffRow), count, &index->children);
    for (size_t id = 0; id < count; id++)
        qsort_r(index->children + index->starts[id], index->starts[id + 1] - index->starts[id],
                sizeof(NodeId), compare_nodes, diff->nodes.items);
}

static void measure(Diff *diff)
{
    const Selection *old = &diff->old->selection, *new = &diff->new->selection;
    Yardstick yardstick = {diff->basis, old->sum, new->sum, old->scale, new->scale, 0};
    measure_rows(&diff->functions, yardstick);
    measure_rows(&diff->nodes, yardstick);
    vec_sort(&diff->functions, compare_functions);
    order_children(diff);

    yardstick.basis = DIFF_BY_WEIGHT;
    yardstick.deviations = noise_deviations(1);
    diff->total = diff->nodes.items[0].total;
    change_measure(&diff->total, &yardstick);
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

Error *diff_new(const Analysis *old, const Analysis *new, DiffBasis basis, Diff **result)
{
    TRY(check_comparable(old, new));
    Diff *diff = *result = NEW(Diff);
    *diff = (Diff){.old = old, .new = new, .basis = basis, .index = NEW(DiffIndex)};
    vec_push(&diff->nodes, (DiffRow){.name = "all"});

    Side sides[] = {{old, false, NULL}, {new, true, NULL}};
    for (size_t at = 0; at < COUNT_OF(sides); at++)
        sides[at].keys = number_keys(sides[at].analysis, &diff->index->keys);
    size_t key_count = diff->index->keys.keys.count;
    pair_renamed_command(&sides[0], &sides[1], key_count);

    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, key_count + 1);
    Map children = {0};
    for (size_t at = 0; at < COUNT_OF(sides); at++) {
        add_functions(diff, &sides[at], places);
        add_nodes(diff, &sides[at], &children);
        free(sides[at].keys);
    }
    map_free(&children);
    measure(diff);
    return NULL;
}

void diff_free(Diff *diff)
{
    if (!diff)
        return;
    interner_free(&diff->index->keys);
    free(diff->index->starts);
    free(diff->index->children);
    free(diff->index);
    vec_free(&diff->functions);
    vec_free(&diff->nodes);
    free(diff);
}

Children diff_children(const Diff *diff, NodeId node)
{
    const uint32_t *starts = diff->index->starts;
    return (Children){diff->index->children + starts[node], starts[node + 1] - starts[node]};
}

bool diff_exceeds(const Diff *diff, double percent)
{
    VEC_EACH (row, &diff->functions)
        if (change_exceeds(&row->self, percent))
            return true;
    return diff->basis == DIFF_BY_WEIGHT && change_exceeds(&diff->total, percent);
}
