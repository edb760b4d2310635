#include "ui/browser/outline.h"

#include "analysis/node_path.h"
#include "ui/browser/subject.h"

#include <string.h>

enum {
    OPEN = 1,
    /* Orders for the whole subtree. They pass down a level whenever the children are asked for. */
    OPEN_BELOW = 2,
    CLOSE_BELOW = 4,
    BELOW = OPEN_BELOW | CLOSE_BELOW,
    UNCUT = 8, /* shows its children whatever they weigh */
    TRIMMED = 16,
    PASSED = 32,
};

enum {
    SCROLL_MARGIN = 2
};

static uint8_t *state_of(Outline *outline, NodeId node)
{
    if (node >= outline->states.count)
        vec_resize(&outline->states, outline->tree->nodes.count);
    return &outline->states.items[node];
}

NodeId outline_parent(const Outline *outline, Row row)
{
    return row & ROW_REST ? row_node(row) : tree_parent(outline->tree, row);
}

static uint8_t inherited(uint8_t state)
{
    return state & OPEN_BELOW ? OPEN | OPEN_BELOW : CLOSE_BELOW;
}

static void pass_down(Outline *outline, NodeId node)
{
    uint8_t state = *state_of(outline, node);
    if (!(state & BELOW))
        return;
    Children children = tree_children(outline->tree, node);
    for (size_t at = 0; at < children.count; at++)
        *state_of(outline, children.items[at]) = inherited(state);
    *state_of(outline, node) = state & ~BELOW;
}

static bool has_state(const Outline *outline, NodeId node, uint8_t state)
{
    return node < outline->states.count && outline->states.items[node] & state;
}

bool outline_is_open(const Outline *outline, Row row)
{
    return has_state(outline, row, OPEN) && tree_has_children(outline->tree, row);
}

void outline_set_open(Outline *outline, NodeId node, bool open)
{
    uint8_t *state = state_of(outline, node);
    *state = open ? *state | OPEN : *state & ~OPEN;
}

void outline_set_all_open(Outline *outline, NodeId node, bool open)
{
    *state_of(outline, node) = open ? OPEN | OPEN_BELOW : CLOSE_BELOW;
}

void outline_trim(Outline *outline, NodeId node)
{
    *state_of(outline, node) |= OPEN | TRIMMED;
}

uint64_t outline_trim_weight(const Outline *outline)
{
    return weight_at_percent(outline->tree->nodes.items[0].total, outline->trim_percent);
}

void outline_set_passed(Outline *outline, NodeId node, bool passed)
{
    uint8_t *state = state_of(outline, node);
    *state = passed ? *state | PASSED : *state & ~PASSED;
}

bool outline_is_passed(const Outline *outline, NodeId node)
{
    return has_state(outline, node, PASSED);
}

double outline_cut_percent(const Outline *outline, NodeId node)
{
    return MAX(outline->min_percent, has_state(outline, node, TRIMMED) ? outline->trim_percent : 0);
}

Cut outline_cut(Outline *outline, NodeId node)
{
    pass_down(outline, node);
    uint8_t state = *state_of(outline, node);
    Cut all = {.shown = tree_children(outline->tree, node)};
    if (state & PASSED)
        return (Cut){.shown = {all.shown.items, 1}};
    if (state & UNCUT)
        return all;
    uint64_t trim = state & TRIMMED ? outline_trim_weight(outline) : 0;
    Cut cut = tree_cut(outline->tree, node, MAX(trim, outline->least_weight));
    /* A row that stands for one child saves nothing. */
    return cut.rest_count == 1 && cut.rest.weight >= outline->least_weight ? all : cut;
}

NodeId outline_top(const Outline *outline)
{
    return outline->zooms.count ? vec_last(&outline->zooms) : hierarchy_first(outline->tree);
}

static Row child_row(Outline *outline, NodeId node, size_t position)
{
    Cut cut = outline_cut(outline, node);
    if (position >= cut.shown.count)
        return position == cut.shown.count && cut.rest_count ? node | ROW_REST : ROW_NONE;
    NodeId child = cut.shown.items[position];
    while (outline_is_passed(outline, child))
        child = outline_cut(outline, child).shown.items[0];
    return child;
}

Row outline_next(Outline *outline, Row row)
{
    if (outline_is_open(outline, row))
        return child_row(outline, row, 0);
    for (NodeId node = row_node(row), top = outline_top(outline); node != top;) {
        NodeId parent = outline_parent(outline, node);
        Row next = child_row(outline, parent, tree_position(outline->tree, node) + 1);
        if (next != ROW_NONE)
            return next;
        node = parent;
    }
    return ROW_NONE;
}

Row outline_last_below(Outline *outline, Row row)
{
    while (outline_is_open(outline, row)) {
        Cut cut = outline_cut(outline, row);
        row = cut.rest_count ? row | ROW_REST : cut.shown.items[cut.shown.count - 1];
    }
    return row;
}

Row outline_previous(Outline *outline, Row row)
{
    if (row == outline_top(outline))
        return ROW_NONE;
    while (outline_is_passed(outline, outline_parent(outline, row)))
        row = outline_parent(outline, row);
    NodeId parent = outline_parent(outline, row);
    size_t position = row & ROW_REST ? outline_cut(outline, parent).shown.count
                                     : tree_position(outline->tree, row);
    return position ? outline_last_below(outline, child_row(outline, parent, position - 1))
                    : parent;
}

/* Gives their rows back to the node and to the passed callers next above it. */
static void stop_passing(Outline *outline, NodeId node)
{
    for (; outline_is_passed(outline, node); node = outline_parent(outline, node))
        outline_set_passed(outline, node, false);
}

void outline_reveal(Outline *outline, NodeId node)
{
    while (outline->zooms.count &&
           !hierarchy_contains(outline->tree, vec_last(&outline->zooms), node))
        outline->zooms.count--;
    stop_passing(outline, node);
    AUTO_VEC U32Vec path = {0};
    for (; node; node = outline_parent(outline, node))
        vec_push(&path, node);
    while (path.count) {
        NodeId child = path.items[--path.count], parent = outline_parent(outline, child);
        pass_down(outline, parent);
        size_t position = tree_position(outline->tree, child);
        if (position)
            stop_passing(outline, parent);
        bool too_light = position >= outline_cut(outline, parent).shown.count;
        *state_of(outline, parent) |= OPEN | (too_light ? UNCUT : 0);
    }
}

static void put_cursor(Outline *outline, NodeId node)
{
    outline->cursor = node ? node : hierarchy_first(outline->tree);
    outline_reveal(outline, outline->cursor);
}

void outline_jump(Outline *outline, NodeId node)
{
    put_cursor(outline, node);
    /* The screen stays still if its first row is still in sight from the new place. */
    Row row = outline->cursor;
    for (int y = 0; outline->rows.count && y < outline->height && row != ROW_NONE; y++) {
        if (row == outline->rows.items[0]) {
            outline->cursor_y = y;
            return;
        }
        row = outline_previous(outline, row);
    }
    outline->scrolling = SCROLL_CENTRE;
}

void outline_reset(Outline *outline, Tree *tree)
{
    outline_release(outline);
    outline->tree = tree;
    put_cursor(outline, 0);
    outline_set_open(outline, outline->cursor, true);
}

/* Those that are open with all their ancestors. */
static U32Vec open_nodes(Outline *outline)
{
    U32Vec open = {0};
    uint8_t *states = outline->states.items;
    for (NodeId node = 0; node < outline->states.count; node++) {
        uint8_t above = node ? states[outline_parent(outline, node)] : OPEN;
        states[node] = !(above & OPEN) ? 0 : above & BELOW ? inherited(above) : states[node];
        if (states[node] & OPEN && !(above & BELOW))
            vec_push(&open, node | (states[node] & OPEN_BELOW ? NODE_OPEN_BELOW : 0));
    }
    return open;
}

/* Takes the marks of how children are shown to the same nodes of the tree that the outline has
 * moved to. A node stays passed only if its first child still has nearly all of its weight. */
static void carry_cuts(Outline *outline, Tree *from, const NodeStates *states)
{
    Tree *to = outline->tree;
    AUTO_VEC U32Vec before = {0}, after = {0};
    for (NodeId node = 0; node < states->count; node++)
        if (states->items[node] & (UNCUT | TRIMMED | PASSED)) {
            vec_push(&before, node);
            vec_push(&after, node);
        }
    tree_counterparts(from, after.items, after.count, to);
    for (size_t at = 0; at < after.count; at++) {
        NodeId node = after.items[at];
        uint8_t state = states->items[before.items[at]];
        *state_of(outline, node) |= state & (UNCUT | TRIMMED);
        bool is_same =
            strcmp(tree_label(from, before.items[at])->key, tree_label(to, node)->key) == 0;
        if (!(state & PASSED) || !is_same || !outline_is_open(outline, node) || !node ||
            node == hierarchy_first(to))
            continue;
        NodeId first = tree_children(to, node).items[0];
        Amount child = to->nodes.items[first].total;
        if (to->nodes.items[node].total.weight - child.weight < outline_trim_weight(outline))
            outline_set_passed(outline, node, true);
    }
}

void outline_carry(Outline *outline, Tree *to)
{
    Tree *from = outline->tree;
    AUTO_VEC U32Vec was_open = open_nodes(outline), open = {0};
    tree_carry_open(from, &was_open, to, &open);
    outline->was_on_rest = outline->cursor & ROW_REST;
    U32Vec *places = &outline->zooms;
    vec_push(places, row_node(outline->cursor));
    tree_counterparts(from, places->items, places->count, to);
    NodeId cursor = places->items[--places->count];
    size_t kept = 0;
    VEC_EACH (zoom, places)
        if (*zoom && (!kept || *zoom != places->items[kept - 1]))
            places->items[kept++] = *zoom;
    places->count = kept;

    outline->tree = to;
    AUTO_VEC NodeStates states = outline->states;
    outline->states = (NodeStates){0};
    outline->rows.count = outline->least_weight = 0;
    outline_set_open(outline, 0, true);
    VEC_EACH (node, &open)
        *state_of(outline, *node & ~NODE_OPEN_BELOW) =
            OPEN | (*node & NODE_OPEN_BELOW ? OPEN_BELOW : 0);
    carry_cuts(outline, from, &states);
    VEC_EACH (zoom, places)
        stop_passing(outline, *zoom);
    put_cursor(outline, cursor);
    outline->scrolling = SCROLL_FILL;
}

void outline_set_minimum(Outline *outline, const Browser *browser)
{
    uint64_t least_weight =
        weight_at_percent(outline->tree->nodes.items[0].total, browser->min_percent);
    bool was_carried = browser->min_percent == outline->min_percent;
    if (was_carried && least_weight == outline->least_weight)
        return;
    outline->least_weight = least_weight;
    outline->min_percent = browser->min_percent;
    if (was_carried) {
        put_cursor(outline, row_node(outline->cursor));
        if (outline->was_on_rest && outline_is_open(outline, outline->cursor) &&
            outline_cut(outline, outline->cursor).rest_count)
            outline->cursor |= ROW_REST;
        return;
    }
    VEC_EACH (state, &outline->states)
        *state &= ~(UNCUT | TRIMMED | PASSED);
    NodeId node = row_node(outline->cursor), top = outline_top(outline);
    for (; node != top; node = outline_parent(outline, node)) {
        Values values = tree_values(outline->tree, node);
        if (tree_reaches(outline->tree, &values, least_weight))
            break;
    }
    outline->cursor = node;
}

/* Up to `most`. */
static int rows_beyond(Outline *outline, Row (*step)(Outline *, Row), int most)
{
    int count = 0;
    for (Row row = outline->cursor; count < most && (row = step(outline, row)) != ROW_NONE;)
        count++;
    return count;
}

void outline_lay_out(Outline *outline, int height)
{
    int last = MAX(height - 1, 0), margin = MIN(SCROLL_MARGIN, last / 2);
    int above = rows_beyond(outline, outline_previous, height);
    int below = rows_beyond(outline, outline_next, height);
    int y = outline->scrolling == SCROLL_CENTRE ? last / 2 : outline->cursor_y;
    if (outline->scrolling != SCROLL_LEAST || height > outline->height)
        y = MAX(y, last - below);
    y = MIN(MAX(y, margin), last - MIN(margin, below));
    if (outline->scrolling == SCROLL_FROM_TOP && above <= last)
        y = above;
    outline->cursor_y = MIN(y, above);
    outline->scrolling = SCROLL_LEAST;
    outline->height = height;

    Row row = outline->cursor;
    for (int step = 0; step < outline->cursor_y; step++)
        row = outline_previous(outline, row);
    outline->rows.count = 0;
    for (; row != ROW_NONE && (int)outline->rows.count < height; row = outline_next(outline, row))
        vec_push(&outline->rows, row);
}

void outline_open_cursor(Outline *outline)
{
    NodeId node = row_node(outline->cursor);
    if (outline->cursor & ROW_REST) {
        size_t position = outline_cut(outline, node).shown.count;
        *state_of(outline, node) |= UNCUT;
        outline->cursor = child_row(outline, node, position);
    }
    outline_set_open(outline, node, true);
}

Subject outline_subject(Browser *browser, void *state)
{
    (void)browser;
    const Outline *outline = state;
    return subject_of_node(outline->tree, row_node(outline->cursor));
}

Outline outline_copy(const Outline *outline)
{
    Outline copy = *outline;
    copy.states = (NodeStates){0};
    copy.zooms = copy.rows = (U32Vec){0};
    VEC_EACH (state, &outline->states)
        vec_push(&copy.states, *state);
    VEC_EACH (zoom, &outline->zooms)
        vec_push(&copy.zooms, *zoom);
    VEC_EACH (row, &outline->rows)
        vec_push(&copy.rows, *row);
    return copy;
}

void outline_release(Outline *outline)
{
    vec_free(&outline->states);
    vec_free(&outline->zooms);
    vec_free(&outline->rows);
    *outline = (Outline){0};
}
