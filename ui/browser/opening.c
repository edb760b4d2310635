/* It looks for the least share at which every heavier node has a row on the screen. Lighter
 * children are gathered, and where depth would push something heavy out of sight, the callers that
 * only pass their time on lose their rows. */
#include "ui/browser/opening.h"

#include "analysis/node.h"

static const double percents[] = {50, 40, 30, 25, 20, 15, 12, 10,  9,  8,
                                  7,  6,  5,  4,  3,  2,  1,  0.5, 0.2};
static const double NOTABLE_PERCENT = 3; /* what is lighter is not worth the row of a caller */

typedef struct {
    Outline *outline;
    const Browser *browser;
    int height;
    double percent;
    bool passes, goes_deep;
    size_t wanted; /* the rows that must be on the screen */
    U32Vec passed;
} Plan;

static uint64_t weight_of(const Tree *tree, NodeId node)
{
    return tree->nodes.items[node].total.weight;
}

static bool has_origin(const Tree *tree, NodeId node, Origin origin)
{
    return label_is_frame(tree_label(tree, node)) && tree_label(tree, node)->origin == origin;
}

static bool is_own_and_named(const Tree *tree, NodeId node)
{
    return has_origin(tree, node, ORIGIN_MINE) && tree_label(tree, node)->kind == LABEL_FUNCTION;
}

/* Whether it is the kernel's first frame, or a library's wrapper of a system call. */
static bool is_way_into_kernel(Tree *tree, NodeId node)
{
    NodeId parent = tree_parent(tree, node);
    if (has_origin(tree, node, ORIGIN_KERNEL))
        return has_origin(tree, parent, ORIGIN_MINE) || has_origin(tree, parent, ORIGIN_LIBRARY);
    while (has_origin(tree, node, ORIGIN_LIBRARY) && tree_has_children(tree, node)) {
        node = tree_children(tree, node).items[0];
        if (tree->nodes.items[node].marks & MARK_PHYSICAL)
            return has_origin(tree, node, ORIGIN_KERNEL);
    }
    return false;
}

/* Whether it is an inlined library function that calls nothing, such as `wrapping_mul`: its time is
 * that of its caller's own instructions. The tenth allows for an interrupt now and then. */
static bool runs_in_place(const Tree *tree, NodeId node)
{
    return !(tree->nodes.items[node].marks & MARK_PHYSICAL) &&
           has_origin(tree, node, ORIGIN_LIBRARY) &&
           tree_amount_in_place(tree, node).weight > weight_of(tree, node) / 10 * 9;
}

static bool calls_nothing_heavy(const Plan *plan, Children children, uint64_t least)
{
    for (size_t at = 0; at < children.count; at++)
        if (!runs_in_place(plan->outline->tree, children.items[at]))
            return weight_of(plan->outline->tree, children.items[at]) < least;
    return true;
}

/* The way into a library or the kernel says more than its insides do. */
static bool is_worth_opening(const Plan *plan, NodeId node, uint64_t least)
{
    Tree *tree = plan->outline->tree;
    Children children = tree_children(tree, node);
    if (!children.count)
        return false;
    bool is_inside = tree_label(tree, node)->origin != ORIGIN_MINE &&
                     tree_label(tree, children.items[0])->origin != ORIGIN_MINE;
    return weight_of(tree, children.items[0]) / (is_inside ? 2 : 1) >= least &&
           (plan->goes_deep ||
            !(is_way_into_kernel(tree, node) || calls_nothing_heavy(plan, children, least)));
}

static bool other_columns_pass_on(const Tree *tree, NodeId node, NodeId child)
{
    Values above = tree_values(tree, node), below = tree_values(tree, child);
    for (size_t column = 1; !above.yardstick && column < tree->analysis->columns.count; column++) {
        uint64_t weight = values_amount(&above, column, PART_TOTAL).weight;
        if (values_amount(&below, column, PART_TOTAL).weight < weight - weight / 50)
            return false;
    }
    return true;
}

/* The first of a branch names it, and so does the library function that the program called. `head`
 * is the weight of the first of the passed nodes in a row: little of it may drop out of sight. */
static bool only_passes_on(Tree *tree, NodeId node, uint64_t head, uint64_t least)
{
    NodeId child = tree_children(tree, node).items[0], parent = tree_parent(tree, node);
    const Label *label = tree_label(tree, node);
    bool is_called_out = has_origin(tree, parent, ORIGIN_MINE) && label->origin != ORIGIN_MINE &&
                         label_is_frame(tree_label(tree, tree_parent(tree, parent)));
    bool is_cut = label->kind == LABEL_MARKER && !label_is_frame(tree_label(tree, parent));
    return label_is_frame(label) && !is_cut && !is_called_out &&
           head - weight_of(tree, child) < MIN(least, head / 10 + 1) &&
           other_columns_pass_on(tree, node, child) &&
           tree_cut(tree, parent, least).shown.count == 1;
}

/* A row that is not in the user's terms needs the nearest caller that is. */
static void show_named_caller(Plan *plan, NodeId node)
{
    Outline *outline = plan->outline;
    while (!is_own_and_named(outline->tree, node) &&
           outline_is_passed(outline, tree_parent(outline->tree, node)))
        node = tree_parent(outline->tree, node);
    if (outline_is_passed(outline, node) && is_own_and_named(outline->tree, node)) {
        outline_set_passed(outline, node, false);
        plan->wanted++;
    }
}

static bool fits(const Plan *plan)
{
    Outline *outline = plan->outline;
    size_t seen = 0;
    Row row = outline_top(outline);
    for (int y = 0; y < plan->height && row != ROW_NONE; y++, row = outline_next(outline, row))
        seen += !(row & ROW_REST) && weight_of(outline->tree, row) >= outline_trim_weight(outline);
    return seen >= plan->wanted;
}

/* Returns whether the result fits. */
static bool apply(Plan *plan, double percent)
{
    Outline *outline = plan->outline;
    Tree *tree = outline->tree;
    outline_reset(outline, tree);
    outline_set_minimum(outline, plan->browser);
    plan->percent = percent;
    outline->trim_percent = MAX(percent, outline->min_percent);
    plan->passed.count = 0;
    plan->wanted = 1;
    uint64_t least = outline_trim_weight(outline);
    NodeId top = outline_top(outline);
    outline_trim(outline, top);
    bool opens = true;
    uint64_t head = 0;
    for (NodeId node = top; (node = tree_next(tree, node, top, opens));) {
        opens = weight_of(tree, node) >= least && is_worth_opening(plan, node, least);
        if (opens)
            outline_trim(outline, node);
        if (!outline_is_passed(outline, tree_parent(tree, node)))
            head = weight_of(tree, node);
        if (opens && plan->passes && only_passes_on(tree, node, head, least)) {
            outline_set_passed(outline, node, true);
            vec_push(&plan->passed, node);
        } else if (weight_of(tree, node) >= least) {
            show_named_caller(plan, node);
            if (++plan->wanted > (size_t)plan->height)
                return false;
        }
    }
    return fits(plan);
}

/* A lower share may fit where a higher one did not, as other callers pass at it. */
static void lower_to(Plan *plan, double lowest)
{
    double best = plan->percent;
    for (size_t at = 0; at < COUNT_OF(percents); at++)
        if (percents[at] < best && percents[at] >= lowest && apply(plan, percents[at]))
            best = percents[at];
    apply(plan, best);
}

/* Whether nothing notable lies just below the screen, not even among gathered rows. */
static bool is_complete(const Plan *plan)
{
    Outline *outline = plan->outline;
    uint64_t notable = weight_at_percent(outline->tree->nodes.items[0].total, NOTABLE_PERCENT);
    Row row = outline_top(outline);
    for (int y = 0; y < 2 * plan->height && row != ROW_NONE;
         y++, row = outline_next(outline, row)) {
        uint64_t weight = row & ROW_REST ? outline_cut(outline, row_node(row)).rest.weight
                                         : weight_of(outline->tree, row);
        if (y >= plan->height && weight >= notable)
            return false;
    }
    return true;
}

/* Gives spare rows back to the user's own callers, from the innermost. */
static void restore_callers(Plan *plan)
{
    Outline *outline = plan->outline;
    for (size_t at = plan->passed.count, tries = 0; at-- && tries < (size_t)plan->height;) {
        NodeId node = plan->passed.items[at];
        if (!outline_is_passed(outline, node) || !is_own_and_named(outline->tree, node))
            continue;
        tries++;
        plan->wanted++;
        outline_set_passed(outline, node, false);
        if (!fits(plan) || !is_complete(plan)) {
            outline_set_passed(outline, node, true);
            plan->wanted--;
        }
    }
}

static void make_plan(Plan *plan)
{
    plan->percent = 100;
    plan->passes = true;
    lower_to(plan, NOTABLE_PERCENT);
    plan->passes = false;
    if (!apply(plan, plan->percent)) {
        plan->passes = true;
        apply(plan, plan->percent);
    }
    bool misses_callers = false;
    VEC_EACH (node, &plan->passed)
        misses_callers |= is_own_and_named(plan->outline->tree, *node);
    lower_to(plan, misses_callers ? NOTABLE_PERCENT : 0);
    restore_callers(plan);
}

void opening_fit(Outline *outline, const Browser *browser, int height)
{
    Plan plan = {.outline = outline, .browser = browser, .height = MAX(height, 1)};
    make_plan(&plan);
    if (plan.wanted * 2 < (size_t)plan.height) {
        plan.goes_deep = true;
        make_plan(&plan);
    }
    vec_free(&plan.passed);

    NodeId hot = hierarchy_opening(outline->tree);
    Row row = outline->cursor;
    for (int y = 0; y < height && row != ROW_NONE; y++, row = outline_next(outline, row))
        if (!(row & ROW_REST) && hierarchy_contains(outline->tree, row, hot))
            outline->cursor = row;
}
