/* Random profiles under every combination of toggles, against a model that shapes one stack at a
 * time in the most obvious way. */
#include "analysis/flat.h"
#include "analysis/node.h"
#include "analysis/node_path.h"
#include "analysis/search.h"
#include "base/memory.h"
#include "profile/build/stack_order.h"
#include "tests/support/analysis_view.h"
#include "tests/support/unit.h"

#include <string.h>

enum {
    SEEDS = 8,
    STACKS = 30,
    MOST_FRAMES = 10,
    FUNCTIONS = 6,
    TOGGLES = 8
};

/* Functions are a to f. From d on they are library code, and c and d have two instantiations. */
typedef struct {
    char name;
    unsigned instantiation, line, dropped;
    bool inlined, inferred;
    bool is_focus;
    unsigned site;
} ModelFrame;

typedef struct {
    ModelFrame frames[MOST_FRAMES];
    size_t count;
    unsigned thread, samples, weight;
    bool is_stray; /* folded, and with none of the user's code */
} ModelStack;

typedef struct {
    ModelStack stacks[STACKS];
    Shape shape;
    char focus, hide, drop; /* 0 for none */
} Model;

static void append_name(Buffer *out, ModelFrame frame, bool in_full)
{
    buffer_add_char(out, frame.name);
    if (in_full && (frame.name == 'c' || frame.name == 'd'))
        buffer_add(out, frame.instantiation ? "<int>" : "<char>");
}

/* Starts from part of an earlier stack, so that prefixes are shared. */
static ModelStack random_stack(uint64_t *seed, const ModelStack *earlier)
{
    ModelStack stack = *earlier;
    stack.count = unit_random(seed, earlier->count + 1);
    for (size_t at = 0; at < stack.count; at++)
        stack.frames[at].dropped = 0;
    for (size_t count = unit_random(seed, MOST_FRAMES + 1); stack.count < count; stack.count++) {
        ModelFrame frame = {.name = (char)('a' + unit_random(seed, FUNCTIONS))};
        frame.instantiation =
            frame.name == 'c' || frame.name == 'd' ? (unsigned)unit_random(seed, 2) : 0;
        frame.line = 1 + (unsigned)unit_random(seed, 2);
        frame.inlined = stack.count && unit_random(seed, 3) == 0;
        frame.inferred =
            frame.inlined ? stack.frames[stack.count - 1].inferred : unit_random(seed, 6) == 0;
        stack.frames[stack.count] = frame;
    }
    while (stack.count && stack.frames[stack.count - 1].inferred)
        stack.count--;
    if (stack.count && !stack.frames[stack.count - 1].inlined && unit_random(seed, 5) == 0)
        stack.frames[stack.count - 1].dropped = 1 + (unsigned)unit_random(seed, 2);
    stack.thread = (unsigned)unit_random(seed, 2);
    stack.samples = 1 + (unsigned)unit_random(seed, 4);
    stack.weight = 1 + (unsigned)unit_random(seed, 9);
    return stack;
}

static Profile *random_profile(uint64_t seed, Model *model)
{
    AUTO_BUFFER Buffer text = {0};
    for (size_t at = 0; at < STACKS; at++) {
        ModelStack *stack = &model->stacks[at];
        *stack =
            random_stack(&seed, at ? &model->stacks[unit_random(&seed, at)] : &(ModelStack){0});
        for (const ModelFrame *frame = stack->frames; frame < stack->frames + stack->count;
             frame++) {
            buffer_format(&text, "%s%s%s%.*s", frame->inlined ? "+" : "",
                          frame->inferred ? "?" : "", frame->name >= 'd' ? "~" : "",
                          (int)frame->dropped, "^^");
            append_name(&text, *frame, true);
            buffer_format(&text, ":%u;", frame->line);
        }
        buffer_format(&text, " %u weight=%u thread=t%u\n", stack->samples, stack->weight,
                      stack->thread);
    }
    return profile_from_text(buffer_text(&text));
}

static ModelStack repair(ModelStack stack, bool repairs)
{
    ModelStack result = stack;
    result.count = 0;
    size_t own_start = 0; /* where the frames that the next recorded one brings along begin */
    for (size_t at = 0; at < stack.count; at++) {
        ModelFrame frame = stack.frames[at];
        if (frame.inferred && !repairs)
            continue;
        size_t cut = own_start;
        for (unsigned left = repairs ? frame.dropped : 0; left && cut; left--) {
            while (result.frames[--cut].inlined) {
            }
            while (cut && result.frames[cut - 1].inferred)
                cut--;
        }
        memmove(&result.frames[cut], &result.frames[own_start],
                (result.count - own_start) * sizeof frame);
        result.count -= own_start - cut;
        result.frames[result.count++] = frame;
        own_start = frame.inferred ? cut : result.count;
    }
    return result;
}

static bool is_library(ModelFrame frame)
{
    return frame.name >= 'd' && !frame.is_focus;
}

static ModelStack fold(ModelStack whole)
{
    ModelStack stack = whole;
    stack.count = 0;
    for (size_t at = 0; at < whole.count; at++)
        if (!is_library(whole.frames[at]) || (at && !is_library(whole.frames[at - 1])))
            stack.frames[stack.count++] = whole.frames[at];
    stack.is_stray = whole.count && !stack.count;
    if (stack.is_stray)
        stack.frames[stack.count++] = whole.frames[whole.count - 1];
    return stack;
}

/* All but the collapsing of recursion. A stack that is left out gets no samples. */
static ModelStack shaped(const Model *model, size_t index)
{
    ModelStack whole = repair(model->stacks[index], model->shape.stacks == STACKS_REPAIRED);
    ModelStack stack = whole;
    stack.count = 0;
    bool inside = !model->focus;
    for (size_t at = 0; at < whole.count; at++) {
        ModelFrame frame = whole.frames[at];
        if (frame.name == model->drop)
            stack.samples = 0;
        frame.is_focus = !inside && frame.name == model->focus;
        inside |= frame.is_focus;
        bool folded_in = frame.inlined && model->shape.inlining == INLINE_OFF && !frame.is_focus;
        if (inside && frame.name != model->hide && !folded_in)
            stack.frames[stack.count++] = frame;
    }
    if (!inside)
        stack.samples = 0;
    if (model->shape.library == LIBRARY_FOLD)
        stack = fold(stack);
    for (size_t at = 1; at < stack.count; at++)
        stack.frames[at].site = stack.frames[at - 1].line;
    return stack;
}

static bool same_function(ModelFrame left, ModelFrame right)
{
    return left.name == right.name && left.instantiation == right.instantiation;
}

static ModelStack collapse(const Model *model, ModelStack stack)
{
    size_t kept = 0;
    for (size_t at = 0; at < stack.count; at++) {
        ModelFrame frame = stack.frames[at];
        size_t same = 0;
        while (same < kept && !same_function(stack.frames[same], frame))
            same++;
        if (same < kept)
            kept = same + 1;
        else if (!kept || model->shape.names != SHAPE_NAMES_SHORT ||
                 stack.frames[kept - 1].name != frame.name)
            stack.frames[kept++] = frame;
    }
    stack.count = kept;
    return stack;
}

static Amount amount_of(const Model *model, ModelStack stack)
{
    return (Amount){stack.samples,
                    stack.samples * (model->shape.weight == WEIGHT_SAMPLES ? 1 : stack.weight)};
}

static void assert_amount(Amount actual, Amount expected)
{
    assert_int_equal(actual.samples, expected.samples);
    assert_int_equal(actual.weight, expected.weight);
}

static bool has_name(const Model *model, ModelFrame frame, const char *name)
{
    bool in_full = model->shape.names != SHAPE_NAMES_SHORT && name[1];
    return name[0] == frame.name && (!in_full || (name[2] == 'i') == (frame.instantiation != 0));
}

/* `frame` is NULL for a row that is no function. */
static NodeId child_of(const Model *model, Tree *tree, NodeId parent, const ModelFrame *frame,
                       const char *name)
{
    Children children = tree_children(tree, parent);
    bool splits = model->shape.call_sites == CALL_SITES_SPLIT && parent;
    for (size_t at = 0; at < children.count; at++) {
        NodeId child = children.items[at];
        const char *shown = tree_label(tree, child)->name;
        if (frame ? has_name(model, *frame, shown) &&
                        (!splits || tree_source_place(tree, child).line == frame->site)
                  : strcmp(shown, name) == 0)
            return child;
    }
    fail_msg("a row is missing");
    return 0;
}

static void check_sums(Tree *tree)
{
    for (NodeId id = 0; id < tree->nodes.count; id++) {
        Children children = tree_children(tree, id);
        Node node = tree->nodes.items[id];
        Amount sum = node.self;
        for (size_t at = 0; at < children.count; at++) {
            amount_add(&sum, tree->nodes.items[children.items[at]].total);
            assert_int_equal(tree_position(tree, children.items[at]), at);
        }
        assert_amount(node.total, sum);
        if (id % 7 != 1)
            continue;
        AUTO_VEC Shares shares = {0};
        tree_instantiations(tree, id, &shares);
        sum = (Amount){0};
        VEC_EACH (share, &shares)
            amount_add(&sum, share->amount);
        assert_amount(sum, tree_label(tree, id)->function ? node.total : (Amount){0});
    }
}

static void check_tree(const Model *model, Tree *tree)
{
    AUTO_VEC VEC(Amount) selves = {0};
    for (size_t index = 0; index < STACKS; index++) {
        ModelStack stack = shaped(model, index);
        if (!stack.samples)
            continue;
        if (model->shape.recursion == RECURSION_COLLAPSE)
            stack = collapse(model, stack);
        NodeId node = 0;
        if (model->shape.group == GROUP_COMMAND)
            node = child_of(model, tree, 0, NULL, stack.thread ? "t1" : "t0");
        if (stack.is_stray)
            node = child_of(model, tree, node, NULL, "[app]");
        for (size_t at = 0; at < stack.count; at++) {
            node = child_of(model, tree, node, &stack.frames[at], NULL);
            bool repeats = tree->nodes.items[node].recursion_depth;
            for (size_t above = 0; above < at; above++)
                repeats |= has_name(model, stack.frames[above], tree_label(tree, node)->name);
            if (!(tree->nodes.items[node].marks & MARK_SUSPICIOUS))
                assert_int_equal(!!(tree->nodes.items[node].marks & MARK_RECURSIVE), repeats);
        }
        node = stack.count ? node : child_of(model, tree, node, NULL, "[no frames]");
        vec_resize(&selves, tree->nodes.count);
        amount_add(&selves.items[node], amount_of(model, stack));
    }
    tree_complete(tree);
    vec_resize(&selves, tree->nodes.count);
    EACH_ID (id, &tree->nodes) {
        assert_amount(tree->nodes.items[id].self, selves.items[id]);
        assert_true(tree->nodes.items[id].total.samples > 0);
    }
    check_sums(tree);
}

/* The samples that hold the function, at that line and under that caller if they are given. */
static FlatRow model_row(const Model *model, const char *caller, const char *name, unsigned line)
{
    FlatRow row = {0};
    for (size_t index = 0; index < STACKS; index++) {
        ModelStack stack = shaped(model, index);
        bool holds = false, here = false;
        for (size_t at = 0; at < stack.count; at++) {
            here = has_name(model, stack.frames[at], name) &&
                   (!line || stack.frames[at].line == line) &&
                   (!caller || (at && has_name(model, stack.frames[at - 1], caller)));
            holds |= here;
        }
        if (holds)
            amount_add(&row.values.total, amount_of(model, stack));
        if (here)
            amount_add(&row.values.self, amount_of(model, stack));
    }
    return row;
}

static void assert_row(const FlatRow *row, FlatRow expected)
{
    if (row->name[0] == '[')
        return;
    assert_amount(row->values.self, expected.values.self);
    assert_amount(row->values.total, expected.values.total);
}

static void check_lists(const Model *model, const Analysis *analysis)
{
    AUTO_VEC FlatRows rows = {0};
    flat_lines(analysis, 0, &rows);
    VEC_EACH (row, &rows)
        assert_row(row, model_row(model, NULL, row->name, row->line));
    flat_list(analysis, FLAT_BY_FUNCTION, &rows);
    Amount sum = {0};
    VEC_EACH (row, &rows) {
        assert_row(row, model_row(model, NULL, row->name, 0));
        amount_add(&sum, row->values.self);
    }
    assert_amount(sum, analysis->tree->nodes.items[0].total);
    if (!rows.count || rows.items->name[0] == '[')
        return;

    const FlatRow *hottest = rows.items;
    SCOPED(function_page_free) FunctionPage page = function_page(analysis, hottest->label);
    VEC_EACH (row, &page.callees)
        assert_row(row, model_row(model, hottest->name, row->name, 0));
    bool by_site = model->shape.library == LIBRARY_FOLD && hottest->name[0] >= 'd';
    VEC_EACH (row, &page.callers)
        if (!model->focus && !by_site) /* a focus keeps the callers above it, unlike the model */
            assert_row(row, model_row(model, row->name, hottest->name, 0));
    AUTO_PATTERN Pattern *pattern = pattern_new_lenient("^c");
    SCOPED(search_free) Search search = search_new(analysis, pattern);
    assert_amount(search.total, model_row(model, NULL, "c", 0).values.total);
    for (int rooted = 0; rooted < 2; rooted++) {
        Tree *callers = tree_invert(analysis, rooted ? hottest->label : 0);
        NodeId top = node_at(callers, hottest->name);
        assert_amount(callers->nodes.items[top].total,
                      rooted ? hottest->values.total : hottest->values.self);
        check_sums(callers);
        tree_free(callers);
    }
}

static void set_toggles(Shape *shape, unsigned toggles)
{
    uint32_t *fields[TOGGLES] = {&shape->inlining, &shape->names,     &shape->stacks,
                                 &shape->library,  &shape->recursion, &shape->weight,
                                 &shape->group,    &shape->call_sites};
    for (size_t at = 0; at < TOGGLES; at++)
        *fields[at] = toggles >> at & 1;
}

static char maybe_step(uint64_t *seed, Shape *shape, StepAction action)
{
    char name[] = {(char)('a' + unit_random(seed, FUNCTIONS)), '\0'};
    if (unit_random(seed, 3) == 0)
        return 0;
    shape_push_step(shape, action, TARGET_FUNCTION, name);
    return name[0];
}

static void check_seed(uint64_t seed, bool with_steps)
{
    Model model = {0};
    AUTO_PROFILE Profile *profile = random_profile(seed, &model);
    if (seed % 2)
        profile_order_stacks(profile);
    AUTO_ANALYSIS Analysis *plain = analyse(profile, "");
    for (unsigned toggles = 0; toggles < 1U << TOGGLES; toggles++) {
        set_toggles(&model.shape, toggles);
        if (with_steps) {
            model.focus = maybe_step(&seed, &model.shape, STEP_FOCUS);
            model.hide = maybe_step(&seed, &model.shape, STEP_HIDE);
            model.drop = maybe_step(&seed, &model.shape, STEP_DROP);
        }
        AUTO_ANALYSIS Analysis *analysis = NULL;
        assert_ok(analysis_new(profile, &model.shape, plain, NULL, &analysis));
        check_tree(&model, analysis->tree);
        if (toggles % 5 == seed % 5)
            check_lists(&model, analysis);
        if (!with_steps)
            assert_int_equal(analysis->tree->nodes.items[0].total.samples,
                             plain->selection.all.samples);
        shape_free(&model.shape);
    }
}

TEST(toggles_agree_with_the_model_and_keep_the_total)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        check_seed(seed, false);
}

TEST(steps_agree_with_the_model)
{
    for (uint64_t seed = 101; seed <= 100 + SEEDS; seed++)
        check_seed(seed, true);
}

TEST(a_path_leads_back_to_its_function_under_every_toggle)
{
    Model model = {0};
    AUTO_PROFILE Profile *profile = random_profile(7, &model);
    AUTO_ANALYSIS Analysis *plain = analyse(profile, "");
    for (unsigned toggles = 0; toggles < 1U << TOGGLES; toggles++) {
        set_toggles(&model.shape, toggles);
        if (model.shape.stacks == STACKS_RECORDED) /* where a skid has frames that paths lack */
            continue;
        AUTO_ANALYSIS Analysis *analysis = NULL;
        assert_ok(analysis_new(profile, &model.shape, plain, NULL, &analysis));
        tree_complete(analysis->tree);
        for (NodeId id = 1 + toggles % 5; id < analysis->tree->nodes.count; id += 5) {
            const Label *label = tree_label(analysis->tree, id);
            AUTO_BUFFER Buffer path = {0};
            analysis_node_path(analysis, id, &path);
            if (label->kind != LABEL_FUNCTION)
                continue;
            NodeId found = analysis_find_path(plain, buffer_text(&path));
            assert_string_equal(tree_label(plain->tree, found)->key, label->key);
            assert_int_equal(tree_counterpart(analysis->tree, id, analysis->tree), id);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toggles_agree_with_the_model_and_keep_the_total),
        cmocka_unit_test(steps_agree_with_the_model),
        cmocka_unit_test(a_path_leads_back_to_its_function_under_every_toggle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
