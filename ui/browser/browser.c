#include "ui/browser/browser.h"

#include "analysis/columns/column_set.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/finding.h"
#include "analysis/node_path.h"
#include "analysis/timeline.h"
#include "analysis/tree/threads.h"
#include "base/memory.h"
#include "ui/browser/headline.h"
#include "ui/browser/reveal.h"
#include "ui/browser/seek.h"
#include "ui/browser/subject.h"

#include <string.h>

static const View *const views[VIEW_COUNT] = {
    [VIEW_TREE] = &tree_view,           [VIEW_CALLERS] = &callers_view,
    [VIEW_FUNCTIONS] = &functions_view, [VIEW_FLAME] = &flame_view,
    [VIEW_TIMELINE] = &timeline_view,   [VIEW_PAGE] = &page_view,
    [VIEW_LINES] = &lines_view,         [VIEW_TYPES] = &types_view,
    [VIEW_ANNOTATE] = &annotate_view,   [VIEW_COSTS] = &costs_view,
    [VIEW_SUMMARY] = &summary_view,     [VIEW_BRANCHES] = &branches_view,
    [VIEW_WAITS] = &waits_view,         [VIEW_MEMORY] = &memory_view,
};

const View *browser_view(const Browser *browser, ViewId id)
{
    return browser->diff && !views[id]->has_columns ? NULL : views[id];
}

ViewId browser_find_view(const Browser *browser, const char *name)
{
    ViewId id = 0;
    while (id < VIEW_COUNT &&
           !(browser_view(browser, id) && strcmp(browser_view(browser, id)->name, name) == 0))
        id++;
    return id;
}

Subject browser_subject(Browser *browser)
{
    void *state = browser->states[browser->view];
    return state ? browser_view(browser, browser->view)->subject(browser, state) : browser->subject;
}

/* An inverted tree belongs to its view, and may not outlive the next key. */
static Subject lasting(Subject subject)
{
    if (subject.tree && subject.tree->inverted) {
        subject.tree = NULL;
        subject.node = 0;
        subject.values = (Values){0};
    }
    return subject;
}

void browser_show(Browser *browser, ViewId id, Subject subject)
{
    const View *view = browser_view(browser, id);
    browser->view = id;
    browser->subject = subject.analysis ? lasting(subject) : subject_of_label(browser->analysis, 0);
    if (!browser->states[id])
        browser->states[id] = memory_zeroed(1, view->state_size);
    view->enter(browser, browser->states[id]);
}

void browser_visit(Browser *browser, ViewId id, Subject subject)
{
    /* A view that is about one function returns to that, wherever its cursor is. */
    Subject here = browser->view >= VIEW_TAB_COUNT ? browser->subject : browser_subject(browser);
    vec_push(&browser->visits, (Visit){browser->view, lasting(here)});
    browser_show(browser, id, subject);
}

bool browser_return(Browser *browser)
{
    if (!browser->visits.count)
        return false;
    Visit visit = browser->visits.items[--browser->visits.count];
    browser_show(browser, visit.view, visit.subject);
    return true;
}

static Error *analyse(Browser *browser, Profile *old, const Shape *shape, Analysis **result)
{
    Progress progress = screen_progress(&browser->screen);
    if (!old)
        return column_set_new(browser->profile, shape, browser->analysis, &progress, result);
    const Diff *diff = browser->diff;
    AUTO_ANALYSIS Analysis *before = NULL, *after = NULL;
    TRY(analysis_new(browser->profile, shape, diff ? diff->new : NULL, &progress, &after));
    TRY(analysis_new(old, shape, diff ? diff->old : NULL, &progress, &before));
    return diff_new(&before, &after, browser->basis, result);
}

static Subject carried(const Browser *browser, const Subject *subject)
{
    return subject->analysis ? subject_carry(subject, browser->analysis)
                             : subject_of_label(browser->analysis, 0);
}

static bool show_same_samples(const Analysis *left, const Analysis *right)
{
    return analysis_lead_profile(left) == analysis_lead_profile(right) &&
           selection_is_same(&analysis_lead(left)->shape, &analysis_lead(right)->shape) &&
           !left->shape.steps.count && !right->shape.steps.count;
}

/* Tells the views, while what they still point to is alive. */
static void carry_over(Browser *browser, Subject selected)
{
    browser->subject = carried(browser, &selected);
    VEC_EACH (visit, &browser->visits)
        visit->subject = carried(browser, &visit->subject);
    for (ViewId id = 0; id < VIEW_COUNT; id++)
        if (browser->states[id] && browser_view(browser, id)->reshape)
            browser_view(browser, id)->reshape(browser, browser->states[id]);
}

Error *browser_analyse(Browser *browser, Profile *old, const Shape *shape)
{
    Analysis *made = NULL;
    AUTO_SHAPE Shape revealing = shape_copy(shape);
    if (browser->analysis)
        reveal_list(browser, &revealing.kept);
    TRY(analyse(browser, old, &revealing, &made));
    Subject selected =
        browser->view >= VIEW_TAB_COUNT ? browser->subject : lasting(browser_subject(browser));
    AUTO_ANALYSIS Analysis *earlier = browser->analysis;
    browser->analysis = made;
    browser->diff = made->diff;

    if (earlier && analysis_lead_profile(earlier) != browser->profile)
        browser->superseded = earlier;
    bool same_samples = earlier && show_same_samples(earlier, browser->analysis);
    headline_forget(browser, same_samples);
    if (!same_samples) {
        browser->doubtful = doubtful_share(browser->analysis);
        AUTO_VEC ThreadRows threads = {0};
        if (browser->analysis->profile->threads.count > 2)
            thread_list(browser->analysis, GROUP_THREAD, true, &threads);
        browser->thread_count = threads.count;
    }
    seek_renew(browser);
    browser_place_notes(browser);
    carry_over(browser, selected);
    if (browser->states[browser->view])
        browser_show(browser, browser->view, browser->subject);
    browser->superseded = NULL;
    return NULL;
}

bool browser_reshape(Browser *browser, const Shape *shape)
{
    Profile *old = browser->diff ? browser->diff->old->profile : NULL;
    return !browser_failed(browser, browser_analyse(browser, old, shape));
}

bool browser_take_snapshot(Browser *browser, Profile *newer)
{
    browser->profile = newer;
    bool taken = browser_reshape(browser, &browser->analysis->shape);
    browser->profile = analysis_lead_profile(browser->analysis);
    return taken;
}

bool browser_filter(Browser *browser, const Shape *shape)
{
    Shape before = shape_copy(&browser->analysis->shape);
    if (!browser_reshape(browser, shape)) {
        shape_free(&before);
        return false;
    }
    vec_push(&browser->earlier_shapes, before);
    return true;
}

double browser_minimum_of_all(const Browser *browser, Amount root)
{
    return browser->min_percent * amount_percent(root, browser->analysis->selection.sum) / 100;
}

bool browser_matches(const Browser *browser, const char *text)
{
    return browser->pattern && pattern_matches(browser->pattern, text);
}

void browser_place_notes(Browser *browser)
{
    const Profile *profile = browser->profile;
    browser->note_nodes.count = 0;
    vec_resize(&browser->note_nodes, profile->notes.count);
    EACH_ID (note, &profile->notes)
        if (!browser->diff && *profile->notes.items[note].path)
            browser->note_nodes.items[note] =
                analysis_find_path(browser->analysis, profile->notes.items[note].path);
}

const Note *browser_note_at(const Browser *browser, NodeId node)
{
    EACH_ID (note, &browser->note_nodes)
        if (node && browser->note_nodes.items[note] == node)
            return &browser->profile->notes.items[note];
    return NULL;
}

void browser_say(Browser *browser, const char *format, ...)
{
    buffer_truncate(&browser->message, 0);
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&browser->message, format, arguments);
    va_end(arguments);
}

bool browser_failed(Browser *browser, Error *error)
{
    if (!error)
        return false;
    browser_say(browser, "%s",
                error->kind == ERROR_CANCELLED ? "Cancelled: nothing has changed" : error->message);
    error_free(error);
    return true;
}

KeyName browser_key(const Browser *browser, Request request)
{
    return keymap_hint(&browser->screen.config.keymap, request);
}

void browser_free(Browser *browser)
{
    for (ViewId id = 0; id < VIEW_COUNT; id++) {
        if (browser->states[id] && browser_view(browser, id)->release)
            browser_view(browser, id)->release(browser->states[id]);
        free(browser->states[id]);
    }
    seek_set(browser, NULL);
    headline_forget(browser, false);
    analysis_free(browser->analysis);
    VEC_EACH (shape, &browser->earlier_shapes)
        shape_free(shape);
    vec_free(&browser->earlier_shapes);
    shape_free(&browser->defaults);
    text_list_clear(&browser->named);
    vec_free(&browser->note_nodes);
    vec_free(&browser->visits);
    vec_free(&browser->doubts.nodes);
    vec_free(&browser->recursions.nodes);
    buffer_free(&browser->message);
}
