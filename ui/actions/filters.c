#include "ui/actions/filters.h"

#include "analysis/select/shape_text.h"
#include "base/memory.h"
#include "ui/actions/choices.h"
#include "ui/actions/tags.h"
#include "ui/browser/subject.h"
#include "ui/widgets/prompt.h"

#include <string.h>

static const struct {
    Request request;
    const char *option;
    bool in_footer;
} toggles[] = {
    {REQUEST_INLINE, "inline", true},        {REQUEST_NAMES, "names", true},
    {REQUEST_LIBRARY, "library", true},      {REQUEST_STACKS, "stacks", false},
    {REQUEST_RECURSION, "recursion", false}, {REQUEST_CALL_SITES, "call-sites", false},
    {REQUEST_WEIGHT, "weight", false},       {REQUEST_GROUP, "group", false},
    {REQUEST_IDLE, "idle", false},
};

static void toggle(Browser *browser, const char *option)
{
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    shape_cycle(&shape, option);
    browser_reshape(browser, &shape);
}

static void switch_basis(Browser *browser)
{
    DiffBasis before = browser->basis;
    browser->basis = before == DIFF_BY_WEIGHT ? DIFF_BY_SHARE : DIFF_BY_WEIGHT;
    if (!browser_reshape(browser, &browser->analysis->shape))
        browser->basis = before;
}

static bool has_filter(const Shape *shape)
{
    return shape->steps.count || shape->threads.count || shape->processes.count ||
           shape->recordings.count || shape->tags.count || shape_has_range(shape) ||
           shape->critical_path;
}

static void clear_filters(Shape *shape)
{
    while (shape_undo_step(shape))
        continue;
    text_list_clear(&shape->threads);
    text_list_clear(&shape->processes);
    text_list_clear(&shape->recordings);
    text_list_clear(&shape->tags);
    shape->from = shape->to = 0;
    shape->critical_path = false;
}

/* Toggles stay as they are now. Filters from the command line go last: steps, then the rest. */
bool filters_undo(Browser *browser)
{
    const Shape *present = &browser->analysis->shape;
    bool remembered = browser->earlier_shapes.count > 0;
    if (!remembered && !has_filter(present))
        return false;
    AUTO_SHAPE Shape shape = shape_copy(remembered ? &vec_last(&browser->earlier_shapes) : present);
    if (!remembered && !shape_undo_step(&shape))
        clear_filters(&shape);
    for (size_t at = 0; at < COUNT_OF(toggles); at++)
        error_free(
            shape_set(&shape, toggles[at].option, shape_choice(present, toggles[at].option).text));
    if (browser_reshape(browser, &shape) && remembered)
        shape_free(&browser->earlier_shapes.items[--browser->earlier_shapes.count]);
    return true;
}

static void reset(Browser *browser)
{
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    clear_filters(&shape);
    if (has_filter(&browser->analysis->shape))
        browser_filter(browser, &shape);
}

static bool has_wakers(const Profile *profile)
{
    VEC_EACH (total, &profile->totals)
        if (total->waker_stack || total->ending == ENDED_FROM_OUTSIDE)
            return true;
    return false;
}

static void switch_critical_path(Browser *browser)
{
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    shape.critical_path = !shape.critical_path;
    browser_filter(browser, &shape);
    if (browser->analysis->shape.critical_path && !has_wakers(browser->profile))
        browser_say(browser, "No wakers were recorded, so this path may be wrong: record as root");
}

static void add_step(Browser *browser, StepAction action, bool whole_module)
{
    Subject subject = browser_subject(browser);
    const Label *label = subject_frame(&subject);
    Id module = subject_module(&subject);
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    if (module && (whole_module || (!label && !subject.file))) {
        const char *path = subject.analysis->profile->modules.items[module].path;
        shape_push_step(&shape, action, TARGET_MODULE, path_base_name(path));
    } else if (label && !whole_module && !(browser->diff && label->kind == LABEL_UNKNOWN)) {
        shape_push_step(&shape, action, TARGET_FUNCTION, browser->diff ? label->key : label->name);
    } else {
        browser_say(browser, "Select a function first");
        return;
    }
    browser_filter(browser, &shape);
}

static void unfold(Browser *browser)
{
    Subject subject = browser_subject(browser);
    if (browser->analysis->shape.library != LIBRARY_FOLD)
        browser_say(browser, "Library frames are not folded: %s folds them",
                    browser_key(browser, REQUEST_LIBRARY).text);
    else if (subject.tree && !subject.tree->nodes.items[subject.node].hidden)
        browser_say(browser, "This row hides no frames");
    else
        add_step(browser, STEP_UNFOLD, false);
}

static void ask_minimum(Browser *browser)
{
    AUTO_FREE char *text =
        prompt_run(&browser->screen, (Prompt){.label = "Gather rows below (%): "});
    if (!text)
        return;
    char *end;
    double percent = strtod(text, &end);
    if (end[strspn(end, "% ")] || !(percent >= 0 && percent <= 100)) {
        browser_say(browser, "'%s' is not a percentage from 0 to 100, such as 0.5", text);
        return;
    }
    browser->min_percent = percent;
    browser_show(browser, browser->view,
                 browser->view >= VIEW_TAB_COUNT ? browser->subject : browser_subject(browser));
}

static bool handle_filter(Browser *browser, Request request)
{
    if (request == REQUEST_FOCUS)
        add_step(browser, STEP_FOCUS, false);
    else if (request == REQUEST_HIDE || request == REQUEST_HIDE_MODULE)
        add_step(browser, STEP_HIDE, request == REQUEST_HIDE_MODULE);
    else if (request == REQUEST_DROP)
        add_step(browser, STEP_DROP, false);
    else if (request == REQUEST_UNFOLD)
        unfold(browser);
    else if (request == REQUEST_TAGS)
        tags_pick(browser);
    else if (request == REQUEST_CRITICAL_PATH)
        switch_critical_path(browser);
    else if (request == REQUEST_RESET)
        reset(browser);
    else if (request != REQUEST_UNDO)
        return choices_handle(browser, request);
    else if (!filters_undo(browser))
        browser_say(browser, "There is no filter to undo");
    return true;
}

bool filters_handle(Browser *browser, Request request)
{
    size_t at = 0;
    while (at < COUNT_OF(toggles) && toggles[at].request != request)
        at++;
    if (request == REQUEST_WEIGHT && browser->diff)
        switch_basis(browser);
    else if (at < COUNT_OF(toggles))
        toggle(browser, toggles[at].option);
    else if (request == REQUEST_RECURSION_MARKS)
        browser->marks_recursion = !browser->marks_recursion;
    else if (request == REQUEST_NUMBERS && !browser->diff)
        browser->numbers = (browser->numbers + 1) % NUMBERS_COUNT;
    else if (request == REQUEST_MIN_PERCENT && !browser->diff)
        ask_minimum(browser);
    else
        return handle_filter(browser, request);
    return true;
}

static void crumb(Buffer *out, const char *separator)
{
    buffer_add(out, out->length ? separator : "");
}

static void describe_list(Buffer *out, const char *what, const TextList *list)
{
    for (size_t at = 0; at < list->count; at++) {
        crumb(out, at ? "," : " › ");
        buffer_format(out, "%s %s", at ? "" : what, list->items[at]);
    }
}

static void describe_settings(const Browser *browser, Buffer *out)
{
    static const char *const numbers[NUMBERS_COUNT] = {"", "% of zoom", "% of parent",
                                                       "shown as samples", "shown as weight"};
    const Shape *shape = &browser->analysis->shape;
    for (size_t at = 0; at < COUNT_OF(toggles); at++) {
        NumberText choice = shape_choice(shape, toggles[at].option);
        if (!toggles[at].in_footer &&
            strcmp(choice.text, shape_choice(&browser->defaults, toggles[at].option).text) != 0) {
            crumb(out, " · ");
            buffer_format(out, "%s:%s", toggles[at].option, choice.text);
        }
    }
    if (shape->weigh_by && shape->weight == WEIGHT_PERIOD) {
        crumb(out, " · ");
        buffer_format(out, "weighed by %s", shape->weigh_by);
    }
    const Selection *selection = &browser->analysis->selection;
    if (selection->parked && !browser->diff) {
        Amount both = selection->sum;
        amount_add(&both, selection->idle);
        crumb(out, " · ");
        buffer_format(out, "%u idle thread%s apart, %.0f%% (%s)", selection->parked,
                      selection->parked == 1 ? "" : "s", amount_percent(selection->idle, both),
                      browser_key(browser, REQUEST_IDLE).text);
    }
    if (browser->numbers != NUMBERS_OF_ALL) {
        crumb(out, " · ");
        bool is_time = browser->numbers == NUMBERS_WEIGHT && browser->analysis->selection.is_time;
        bool has_paths = browser->view == VIEW_TREE || browser->view == VIEW_CALLERS ||
                         browser->view == VIEW_FLAME;
        buffer_add(out, is_time ? "shown as time"
                        : browser->numbers >= NUMBERS_SAMPLES || has_paths
                            ? numbers[browser->numbers]
                        : browser->view == VIEW_PAGE ? "% of this function"
                                                     : "% of all");
    }
    if (browser->diff && browser->basis == DIFF_BY_SHARE) {
        crumb(out, " · ");
        buffer_add(out, "by share");
    }
    if (browser->min_percent > 0) {
        crumb(out, " · ");
        buffer_format(out, "min %g%%", browser->min_percent);
    }
}

bool filters_describe(const Browser *browser, Buffer *out)
{
    const Shape *shape = &browser->analysis->shape;
    describe_list(out, "recording", &shape->recordings);
    describe_list(out, "process", &shape->processes);
    describe_list(out, "thread", &shape->threads);
    describe_list(out, "tag", &shape->tags);
    if (shape_has_range(shape)) {
        crumb(out, " › ");
        buffer_format(out, "time %.3f s to ", (double)shape->from / 1e9);
        buffer_format(out, shape->to ? "%.3f s" : "the end", (double)shape->to / 1e9);
    }
    if (shape->critical_path) {
        crumb(out, " › ");
        buffer_add(out, "critical path");
    }
    VEC_EACH (step, &shape->steps) {
        crumb(out, " › ");
        step_describe(step, out);
    }
    describe_settings(browser, out);
    return has_filter(shape);
}
