/* The inverted tree: from self time up, or from all of one function's time. */
#include "ui/browser/cells.h"
#include "ui/browser/outline_draw.h"
#include "ui/browser/outline_keys.h"
#include "ui/browser/subject.h"

typedef struct {
    Outline outline; /* owns its tree, which is NULL until the view is entered */
    LabelId root;    /* the one function, or 0 */
    bool reshaped;
} CallersState;

static void release(void *state)
{
    CallersState *callers = state;
    tree_free(callers->outline.tree);
    outline_release(&callers->outline);
    callers->root = 0;
}

static void start(const Browser *browser, CallersState *callers, LabelId root)
{
    release(callers);
    callers->root = root;
    outline_reset(&callers->outline, tree_invert(browser->analysis, root));
}

static NodeId child_with_label(Tree *tree, NodeId node, LabelId label)
{
    Children children = tree_children(tree, node);
    for (size_t at = 0; at < children.count; at++)
        if (tree->nodes.items[children.items[at]].label == label)
            return children.items[at];
    return 0;
}

/* A function without self time has no top row: it is found above its hottest callee. */
static NodeId find_row(Tree *inverted, const Subject *subject)
{
    NodeId row = child_with_label(inverted, 0, subject->label), wanted = subject_node(subject);
    if (row || !wanted || !subject_frame(subject))
        return row;
    Tree *tree = subject->analysis->tree;
    for (NodeId node = tree_hot_path(tree, wanted);; node = tree->nodes.items[node].parent) {
        row = child_with_label(inverted, row, tree->nodes.items[node].label);
        if (!row || node == wanted)
            return row;
    }
}

static void show_among_all(const Browser *browser, CallersState *callers, const Subject *wanted)
{
    Outline *outline = &callers->outline;
    if (!outline->tree || callers->root)
        start(browser, callers, 0);
    NodeId row = find_row(outline->tree, wanted);
    if (!row && !wanted->label && tree_has_children(outline->tree, 0))
        row = tree_children(outline->tree, 0).items[0];
    if (row) {
        outline_jump(outline, row);
        outline_set_open(outline, row, true);
    }
}

/* Opens as far as the callers first part ways, and when folded, on to the user's own. */
static void show_alone(const Browser *browser, CallersState *callers, LabelId label)
{
    start(browser, callers, label);
    Outline *outline = &callers->outline;
    Children children = {&outline->cursor, 1};
    while (children.count == 1) {
        outline_set_open(outline, children.items[0], true);
        children = tree_children(outline->tree, children.items[0]);
    }
    for (size_t at = 0; browser->analysis->shape.library == LIBRARY_FOLD && at < children.count;
         at++)
        outline_set_open(outline, children.items[at],
                         tree_label(outline->tree, children.items[at])->origin != ORIGIN_MINE);
}

static void enter(Browser *browser, void *state)
{
    CallersState *callers = state;
    const Subject *wanted = &browser->subject;
    bool stays = callers->outline.tree &&
                 (callers->reshaped || outline_subject(browser, state).label == wanted->label);
    /* Whoever searched for a function, or comes from its page, asks about all of its time. */
    bool singled_out = label_matches(browser, wanted->label) ||
                       (browser->visits.count && vec_last(&browser->visits).view == VIEW_PAGE);
    if (!callers->reshaped && subject_frame(wanted) && singled_out)
        show_alone(browser, callers, wanted->label);
    else if (!stays)
        show_among_all(browser, callers, wanted);
    callers->reshaped = false;
    outline_set_minimum(&callers->outline, browser);
}

static void reshape(Browser *browser, void *state)
{
    CallersState *callers = state;
    Tree *earlier = callers->outline.tree;
    if (!earlier ||
        (browser->view != VIEW_CALLERS && !browser->superseded && !browser->visits.count)) {
        release(callers);
        return;
    }
    callers->root = analysis_same_label(earlier->analysis, callers->root, browser->analysis);
    outline_carry(&callers->outline, tree_invert(browser->analysis, callers->root));
    tree_free(earlier);
    callers->reshaped = browser->view == VIEW_CALLERS;
}

static void draw(Browser *browser, void *state, Canvas canvas)
{
    CallersState *callers = state;
    outline_draw(&callers->outline, browser, canvas,
                 callers->root ? "all of one function's time, by its callers"
                               : "self time, and below it the callers that it came from");
}

static bool handle(Browser *browser, void *state, Request request)
{
    CallersState *callers = state;
    if (outline_handle(&callers->outline, request))
        return true;
    Subject selected = outline_subject(browser, state);
    selected = subject_of_label(browser->analysis, selected.label);
    bool backs_out = request == REQUEST_BACK && !browser->visits.count;
    if (callers->root && (request == REQUEST_VARY || backs_out))
        show_among_all(browser, callers, &selected);
    else if (request == REQUEST_VARY && subject_frame(&selected))
        show_alone(browser, callers, selected.label);
    else
        return false;
    outline_set_minimum(&callers->outline, browser);
    return true;
}

static LabelId about(const void *state)
{
    return ((const CallersState *)state)->root;
}

const View callers_view = {
    .name = "callers",
    .title = "Callers",
    .state_size = sizeof(CallersState),
    .has_columns = true,
    .hints = (const Hint[]){{REQUEST_HOT_PATH, "main callers"},
                            {REQUEST_VARY, "one function or all"},
                            {REQUEST_ZOOM, "zoom"},
                            {0}},
    .enter = enter,
    .draw = draw,
    .handle = handle,
    .subject = outline_subject,
    .release = release,
    .click = outline_click,
    .reshape = reshape,
    .about = about,
    .write = outline_write,
};
