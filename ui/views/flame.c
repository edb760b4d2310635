/* The flame graph, hanging from its root so that it reads like the tree. */
#include "analysis/node_path.h"
#include "ui/browser/cells.h"
#include "ui/browser/hierarchy.h"
#include "ui/browser/subject.h"

typedef struct {
    NodeId node;
    uint32_t level; /* below the zoom */
    double start;   /* in cells */
    int from, to;
} Box;

typedef struct {
    Tree *tree;
    NodeId cursor, before_search;
    U32Vec zooms;        /* innermost last */
    bool zoom_is_forced; /* the last zoom only serves to show a narrow cursor */
    List levels;
    VEC(Box) boxes; /* as last drawn: level by level, from left to right */
    int width;
    bool started, reshaped;
} FlameState;

static NodeId top_of(const FlameState *flame)
{
    return flame->zooms.count ? vec_last(&flame->zooms) : hierarchy_first(flame->tree);
}

static double weight_of(const FlameState *flame, NodeId node)
{
    return (double)flame->tree->nodes.items[node].total.weight;
}

static void put_cursor(FlameState *flame, NodeId node)
{
    flame->zooms.count -= flame->zoom_is_forced;
    flame->zoom_is_forced = false;
    flame->cursor = node ? node : hierarchy_first(flame->tree);
    /* What is gone in a diff has no width. */
    while (flame->cursor != hierarchy_first(flame->tree) && weight_of(flame, flame->cursor) == 0)
        flame->cursor = tree_parent(flame->tree, flame->cursor);
    while (flame->zooms.count && !hierarchy_contains(flame->tree, top_of(flame), flame->cursor))
        flame->zooms.count--;
}

static bool is_wide_enough(const FlameState *flame, NodeId node, NodeId top)
{
    return weight_of(flame, node) * flame->width >= weight_of(flame, top);
}

/* Zooms no further than it takes to give the cursor a cell. */
static void zoom_to_show_cursor(FlameState *flame)
{
    if (is_wide_enough(flame, flame->cursor, top_of(flame)))
        return;
    NodeId zoom = flame->cursor;
    while (is_wide_enough(flame, flame->cursor, tree_parent(flame->tree, zoom)))
        zoom = tree_parent(flame->tree, zoom);
    flame->zooms.count -= flame->zoom_is_forced;
    vec_push(&flame->zooms, zoom);
    flame->zoom_is_forced = true;
}

static void lay_out(FlameState *flame, size_t levels)
{
    NodeId top = top_of(flame);
    double scale = flame->width / MAX(weight_of(flame, top), 1);
    flame->boxes.count = 0;
    vec_push(&flame->boxes, (Box){top, 0, 0, 0, flame->width});
    for (size_t at = 0; at < flame->boxes.count && flame->boxes.items[at].level < levels; at++) {
        Box parent = flame->boxes.items[at];
        Children children = tree_children(flame->tree, parent.node);
        double start = parent.start;
        for (size_t position = 0; position < children.count; position++) {
            NodeId child = children.items[position];
            double end = start + weight_of(flame, child) * scale;
            int from = (int)(start + 0.5), to = MAX((int)(end + 0.5), from + 1);
            if (is_wide_enough(flame, child, top))
                vec_push(&flame->boxes, (Box){child, parent.level + 1, start, from, to});
            start = end;
        }
    }
}

static Style box_style(const Browser *browser, const Subject *subject)
{
    static const Style by_origin[ORIGIN_COUNT] = {STYLE_FLAME_MINE, STYLE_FLAME_LIBRARY,
                                                  STYLE_FLAME_KERNEL};
    const Label *label = &subject->analysis->labels.items[subject->label];
    if (label_matches(browser, subject->label))
        return STYLE_FLAME_MATCH;
    Change change = browser->diff ? values_change(&subject->values, PART_TOTAL) : (Change){0};
    if (change.significant)
        return change.percent > 0 ? STYLE_FLAME_WORSE : STYLE_FLAME_BETTER;
    return browser->diff || !label_is_frame(label) || label->kind == LABEL_MARKER
               ? STYLE_FLAME_OTHER
               : by_origin[label->origin];
}

static NumberText box_number(const Browser *browser, const FlameState *flame,
                             const Subject *subject)
{
    NodeId parent = tree_parent(flame->tree, subject->node);
    return browser->diff
               ? change_text(values_change(&subject->values, PART_TOTAL))
               : amount_text(browser, subject->values.total,
                             hierarchy_whole(flame->tree, browser, top_of(flame), parent));
}

static void draw_box(const Browser *browser, const FlameState *flame, NodeId node, Canvas box)
{
    Subject subject = subject_of_node(flame->tree, node);
    Style style = box_style(browser, &subject);
    const char *edge = node == flame->cursor         ? ">"
                       : style == STYLE_FLAME_MATCH  ? "*"
                       : style == STYLE_FLAME_WORSE  ? "+"
                       : style == STYLE_FLAME_BETTER ? "-"
                                                     : "▏";

    canvas_fill(box, style, browser->screen.coloured ? " " : "─");
    Pen pen = pen_at(box, 0, 0);
    pen_text(&pen, style, edge);
    if (pen_room(&pen) > 3)
        pen_name(&pen, style, hierarchy_name(flame->tree, node), pen_room(&pen));
    if (node == flame->cursor)
        canvas_restyle(canvas_part(box, 0, 0, pen.x, 1), STYLE_CURSOR);
    unsigned marks = flame->tree->nodes.items[node].marks;
    const char *mark =
        marks & MARK_SUSPICIOUS && browser->marks_recursion ? "!↻" : marks_text(marks);
    if ((int)text_width(mark) < pen_room(&pen))
        pen_format(&pen, style, *mark ? " %s" : "%s", mark);
    else if (marks & (MARK_INFERRED | MARK_SUSPICIOUS) && box.width > 1)
        pen_text(&(Pen){box, box.width - 1, 0}, style, marks & MARK_INFERRED ? "?" : "!");
    NumberText number = box_number(browser, flame, &subject);
    if (pen_room(&pen) >= (int)text_width(number.text) + 3)
        pen_right(&pen, style, number.text, pen_room(&pen) - 1);
}

static void draw_legend(const Browser *browser, const FlameState *flame, Canvas row)
{
    static const char *const words[2][3] = {{" your code ", " library ", " kernel "},
                                            {"+slower ", "-faster ", " within noise "}};
    static const Style styles[2][3] = {{STYLE_FLAME_MINE, STYLE_FLAME_LIBRARY, STYLE_FLAME_KERNEL},
                                       {STYLE_FLAME_WORSE, STYLE_FLAME_BETTER, STYLE_FLAME_OTHER}};
    Pen pen = pen_at(row, 1, 0);
    for (size_t at = 0; at < COUNT_OF(words[0]); at++, pen.x++)
        pen_text(&pen, styles[browser->diff != NULL][at], words[browser->diff != NULL][at]);
    if (flame->zooms.count)
        pen_format(&pen, STYLE_FILTER, " zoomed in: %s goes back",
                   browser_key(browser, REQUEST_BACK).text);
    else if (flame->levels.top)
        pen_format(&pen, STYLE_FAINT, " ↑ %zu more above", flame->levels.top);
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    enum {
        LEVELS_BELOW_CURSOR = 3
    };
    FlameState *flame = state;
    Canvas legend = canvas_take_top(&canvas, canvas.height > 1);
    if (!canvas.width || !canvas.height)
        return;
    flame->width = canvas.width;
    zoom_to_show_cursor(flame);
    List *levels = &flame->levels;
    levels->cursor = flame->tree->nodes.items[flame->cursor].depth -
                     flame->tree->nodes.items[top_of(flame)].depth;
    lay_out(flame, levels->cursor + canvas.height);
    size_t depth = vec_last(&flame->boxes).level + 1;
    size_t wanted = levels->cursor + 1 + MIN(LEVELS_BELOW_CURSOR, canvas.height / 3);
    if (wanted > levels->top + canvas.height)
        levels->top = wanted - canvas.height;
    list_fit(levels, depth, canvas.height);
    draw_legend(browser, flame, legend);
    VEC_EACH (box, &flame->boxes)
        if (box->level >= levels->top && box->level < levels->top + canvas.height)
            draw_box(browser, flame, box->node,
                     canvas_part(canvas, box->from, (int)(box->level - levels->top),
                                 box->to - box->from, 1));
}

static void enter(Browser *browser, void *state)
{
    FlameState *flame = state;
    flame->tree = browser->analysis->tree;
    if (!flame->started)
        flame->cursor = hierarchy_opening(flame->tree);
    if (!flame->reshaped)
        put_cursor(flame, hierarchy_find(flame->tree, &browser->subject, flame->cursor));
    flame->started = true;
    flame->reshaped = false;
}

static void reshape(Browser *browser, void *state)
{
    FlameState *flame = state;
    NodeId places[] = {flame->cursor, flame->zooms.count ? top_of(flame) : 0};
    tree_counterparts(flame->tree, places, COUNT_OF(places), browser->analysis->tree);
    flame->tree = browser->analysis->tree;
    flame->zooms.count = flame->boxes.count = 0;
    flame->zoom_is_forced &= places[1] != 0;
    if (places[1])
        vec_push(&flame->zooms, places[1]);
    put_cursor(flame, places[0]);
    flame->reshaped = browser->view == VIEW_FLAME;
}

static void move_sideways(FlameState *flame, int direction)
{
    for (size_t at = 0; at < flame->boxes.count; at++) {
        const Box *box = &flame->boxes.items[at];
        if (box->node != flame->cursor)
            continue;
        if (at && at + direction < flame->boxes.count && box[direction].level == box->level)
            flame->cursor = box[direction].node;
        return;
    }
}

/* Returns false at the end. */
static bool move_one_level(FlameState *flame, bool down)
{
    NodeId from = flame->cursor;
    if (!down && from != top_of(flame))
        flame->cursor = tree_parent(flame->tree, from);
    Children children = down ? tree_children(flame->tree, from) : (Children){0};
    for (size_t at = 0; at < children.count && flame->cursor == from; at++)
        if (is_wide_enough(flame, children.items[at], top_of(flame)))
            flame->cursor = children.items[at];
    return flame->cursor != from;
}

static bool handle(Browser *browser, void *state, Request request)
{
    (void)browser;
    FlameState *flame = state;
    int64_t distance =
        list_distance(request == REQUEST_PARENT ? REQUEST_UP : request, flame->levels.height);
    for (int64_t left = llabs(distance); left && move_one_level(flame, distance > 0);)
        left--;
    if (request == REQUEST_LEFT || request == REQUEST_RIGHT) {
        move_sideways(flame, request == REQUEST_LEFT ? -1 : 1);
    } else if (request == REQUEST_ZOOM || request == REQUEST_OPEN || request == REQUEST_MARK) {
        if (flame->cursor != top_of(flame))
            vec_push(&flame->zooms, flame->cursor);
        flame->zoom_is_forced = false;
    } else if (request == REQUEST_BACK && flame->zooms.count) {
        flame->zooms.count--;
        flame->zoom_is_forced = false;
        while (!is_wide_enough(flame, flame->cursor, top_of(flame)) && move_one_level(flame, false))
            continue;
    } else if (request == REQUEST_HOT_PATH) {
        put_cursor(flame, hierarchy_hot_path(flame->tree, flame->cursor));
    } else {
        return distance != 0;
    }
    return true;
}

static Subject subject(Browser *browser, void *state)
{
    (void)browser;
    FlameState *flame = state;
    return subject_of_node(flame->tree, flame->cursor);
}

static bool click(Browser *browser, void *state, int x, int y)
{
    (void)browser;
    FlameState *flame = state;
    NodeId before = flame->cursor;
    VEC_EACH (box, &flame->boxes) {
        if (y && box->level == flame->levels.top + y - 1 && x >= box->from && x < box->to) {
            flame->cursor = box->node;
            return flame->cursor == before;
        }
    }
    return false;
}

static bool seek(Browser *browser, void *state, Seek how)
{
    FlameState *flame = state;
    if (how == SEEK_BEGIN)
        flame->before_search = flame->cursor;
    NodeId found = how == SEEK_BEGIN || how == SEEK_CANCEL
                       ? 0
                       : hierarchy_seek(flame->tree, browser, 0, flame->cursor, how);
    if (found || how == SEEK_BEST || how == SEEK_CANCEL)
        put_cursor(flame, found ? found : flame->before_search);
    return found != 0;
}

static void release(void *state)
{
    FlameState *flame = state;
    vec_free(&flame->zooms);
    vec_free(&flame->boxes);
}

const View flame_view = {
    .name = "flame",
    .title = "Flame",
    .state_size = sizeof(FlameState),
    .has_columns = true,
    .hints = (const Hint[]){{REQUEST_OPEN, "zoom"},
                            {REQUEST_BACK, "out"},
                            {REQUEST_HOT_PATH, "hot path"},
                            {REQUEST_FOCUS, "focus"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = subject,
    .release = release,
    .click = click,
    .seek = seek,
    .reshape = reshape,
};
