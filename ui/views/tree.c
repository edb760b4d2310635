/* The call tree, from callers down. */
#include "ui/browser/outline_draw.h"
#include "ui/browser/subject.h"

typedef struct {
    Outline outline;
    Outline before_search;
    bool started, reshaped;
} TreeState;

static void go_to_hot_code(Outline *outline)
{
    outline_reveal(outline, hierarchy_hot_path(outline->tree, 0));
    outline_jump(outline, hierarchy_opening(outline->tree));
}

static void enter(Browser *browser, void *state)
{
    TreeState *tree = state;
    Outline *outline = &tree->outline;
    if (!tree->started) {
        outline_reset(outline, browser->analysis->tree);
        go_to_hot_code(outline);
    }
    NodeId present = row_node(outline->cursor);
    NodeId wanted = hierarchy_find(outline->tree, &browser->subject, present);
    outline_set_minimum(outline, browser);
    if (wanted != present && !tree->reshaped)
        outline_jump(outline, wanted);
    /* Folded, the whole way from the root is what there is to read. */
    if ((!tree->started || tree->reshaped) && browser->analysis->shape.library == LIBRARY_FOLD)
        outline->scrolling = SCROLL_FROM_TOP;
    tree->started = true;
    tree->reshaped = false;
}

static void reshape(Browser *browser, void *state)
{
    TreeState *tree = state;
    Outline *outline = &tree->outline;
    Subject left = subject_of_node(outline->tree, row_node(outline->cursor));
    bool wants_code = subject_frame(&left) || outline->tree->nodes.count == 1;
    outline_carry(outline, browser->analysis->tree);
    tree->reshaped = browser->view == VIEW_TREE;
    /* With nothing left of the old place, as after picking another thread, open as at first. */
    Subject reached = subject_of_node(outline->tree, outline->cursor);
    if (wants_code && !subject_frame(&reached))
        go_to_hot_code(outline);
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    outline_draw(&((TreeState *)state)->outline, browser, canvas, "");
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
