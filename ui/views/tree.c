/* The call tree, from callers down. */
#include "base/memory.h"
#include "ui/browser/opening.h"
#include "ui/browser/outline_draw.h"
#include "ui/browser/outline_keys.h"
#include "ui/browser/subject.h"

typedef struct {
    Outline outline;
    Outline before_search;
    bool started, reshaped;
    bool unfitted;     /* it opens when it is drawn, and so knows its height */
    bool keeps_cursor; /* through that */
    Buffer origins;
} TreeState;

static void start(TreeState *tree, Tree *shown)
{
    Outline *outline = &tree->outline;
    outline_reset(outline, shown);
    outline_reveal(outline, hierarchy_hot_path(shown, 0));
    outline_jump(outline, hierarchy_opening(shown));
    tree->unfitted = !shown->analysis->diff;
    tree->keeps_cursor = false;
}

/* What was inlined into the program's own functions counts as the program. */
static Origin origin_of(const Analysis *analysis, Id frame)
{
    const Frame *frames = analysis->profile->frames.items;
    for (;; frame = frames[frame].caller) {
        Origin origin =
            analysis->labels.items[analysis->function_labels[frames[frame].function]].origin;
        if (origin == ORIGIN_MINE || !frames[frame].caller)
            return origin;
    }
}

/* Whose instructions ran, which neither a closed row nor a folded one tells. */
static void describe_origins(const Analysis *analysis, Buffer *out)
{
    static const char *const names[ORIGIN_COUNT] = {"program", "libraries", "kernel"};
    const Profile *profile = analysis->profile;
    Amount amounts[ORIGIN_COUNT] = {0};
    AUTO_FREE uint8_t *origins = NEW_ARRAY(uint8_t, profile->locations.count);
    EACH_ID (id, &profile->locations)
        origins[id] = (uint8_t)origin_of(analysis, profile->locations.items[id].frame);
    EACH_END (end, analysis)
        if (end->stack)
            amount_add(&amounts[origins[profile->stacks.items[end->stack].location]],
                       end_amount(end));
    Amount others = amounts[ORIGIN_LIBRARY];
    amount_add(&others, amounts[ORIGIN_KERNEL]);
    if (amount_percent(others, analysis->selection.sum) < 1)
        return;
    for (size_t origin = 0; origin < ORIGIN_COUNT; origin++) {
        double percent = amount_percent(amounts[origin], analysis->selection.sum);
        if (percent >= 0.5)
            buffer_format(out, "%s%s %.0f%%", out->length ? " · " : "", names[origin], percent);
    }
}

static void enter(Browser *browser, void *state)
{
    TreeState *tree = state;
    Outline *outline = &tree->outline;
    const Analysis *analysis = browser->analysis;
    if (!tree->started)
        start(tree, analysis->tree);
    NodeId present = row_node(outline->cursor);
    NodeId wanted = hierarchy_find(outline->tree, &browser->subject, present);
    outline_set_minimum(outline, browser);
    if (wanted != present && !tree->reshaped)
        outline_jump(outline, wanted);
    tree->keeps_cursor |= !tree->reshaped && browser->subject.label;
    if (tree->reshaped)
        outline->scrolling = SCROLL_FROM_TOP;
    buffer_truncate(&tree->origins, 0);
    if (!analysis->diff &&
        analysis->profile->events.items[analysis->selection.event].kind != EVENT_OFF_CPU)
        describe_origins(analysis, &tree->origins);
    tree->started = true;
    tree->reshaped = false;
}

static void reshape(Browser *browser, void *state)
{
    TreeState *tree = state;
    Outline *outline = &tree->outline;
    Subject left = subject_of_node(outline->tree, row_node(outline->cursor));
    bool wants_code = subject_frame(&left) || !tree_has_children(outline->tree, 0);
    bool is_new_path =
        browser->analysis->shape.critical_path && !outline->tree->analysis->shape.critical_path;
    outline_carry(outline, browser->analysis->tree);
    tree->reshaped = browser->view == VIEW_TREE;
    /* With nothing left of the old place, as after picking another thread, open as at first. */
    Subject reached = subject_of_node(outline->tree, outline->cursor);
    if (is_new_path || (wants_code && !subject_frame(&reached)))
        start(tree, outline->tree);
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    TreeState *tree = state;
    Outline *outline = &tree->outline;
    if (tree->unfitted) {
        NodeId cursor = row_node(outline->cursor);
        opening_fit(outline, browser, canvas.height - 1);
        if (tree->keeps_cursor)
            outline_jump(outline, cursor);
        outline->scrolling = SCROLL_FROM_TOP;
        tree->unfitted = false;
    }
    outline_draw(outline, browser, canvas, buffer_text(&tree->origins));
}

static bool handle(Browser *browser, void *state, Request request)
{
    (void)browser;
    return outline_handle(&((TreeState *)state)->outline, request);
}

static bool seek(Browser *browser, void *state, Seek how)
{
    TreeState *tree = state;
    Outline *outline = &tree->outline;
    if (how == SEEK_BEGIN) {
        outline_release(&tree->before_search);
        tree->before_search = outline_copy(outline);
        return false;
    }
    if (how == SEEK_BEST || how == SEEK_CANCEL) {
        outline_release(outline);
        *outline = outline_copy(&tree->before_search);
    }
    NodeId top = outline->zooms.count ? outline_top(outline) : 0;
    NodeId found = how == SEEK_CANCEL ? 0
                                      : hierarchy_seek(outline->tree, browser, top,
                                                       row_node(outline->cursor), how);
    if (found)
        outline_jump(outline, found);
    return found != 0;
}

static void release(void *state)
{
    TreeState *tree = state;
    buffer_free(&tree->origins);
    outline_release(&tree->outline);
    outline_release(&tree->before_search);
}

const View tree_view = {
    .name = "tree",
    .title = "Tree",
    .state_size = sizeof(TreeState),
    .has_columns = true,
    .hints = (const Hint[]){{REQUEST_HOT_PATH, "hot path"},
                            {REQUEST_ZOOM, "zoom"},
                            {REQUEST_FOCUS, "focus"},
                            {REQUEST_PAGE, "who calls it"},
                            {REQUEST_ANNOTATE, "source"},
                            {REQUEST_DETAILS, "details"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = outline_subject,
    .release = release,
    .click = outline_click,
    .seek = seek,
    .reshape = reshape,
    .write = outline_write,
};
