#include "ui/browse.h"
#include "analysis/select/event.h"

#include "analysis/columns/column_plan.h"
#include "analysis/flat.h"
#include "analysis/select/shape_text.h"
#include "ui/actions/detail.h"
#include "ui/actions/filters.h"
#include "ui/actions/handover.h"
#include "ui/actions/live_view.h"
#include "ui/actions/notes.h"
#include "ui/browser/defaults.h"
#include "ui/browser/reveal.h"
#include "ui/browser/row_list.h"
#include "ui/browser/seek.h"
#include "ui/browser/subject.h"
#include "ui/frame.h"
#include "ui/tabs.h"
#include "ui/widgets/pane.h"

bool browse_is_possible(void)
{
    return terminal_is_available();
}

/* Returns false if this browser lacks the view. */
static bool switch_view(Browser *browser, ViewId id)
{
    if (!browser_view(browser, id))
        return false;
    Subject subject = browser_subject(browser);
    if (id == browser->view)
        return true;
    if (id < VIEW_TAB_COUNT) {
        browser->visits.count = 0;
        browser_show(browser, id, browser->has_chosen ? subject : (Subject){0});
    } else if (subject_frame(&subject) || id == VIEW_LINES || id == VIEW_SUMMARY) {
        browser_visit(browser, id, subject);
    } else {
        browser_say(browser, "Select a function first");
    }
    return true;
}

static bool cycle_view(Browser *browser, bool forward)
{
    ViewId id = browser->view < VIEW_TAB_COUNT ? browser->view : (ViewId)(VIEW_TAB_COUNT - forward);
    do
        id = (id + (forward ? 1 : VIEW_TAB_COUNT - 1)) % VIEW_TAB_COUNT;
    while (!tabs_offer(browser, id));
    return switch_view(browser, id);
}

static bool handle_view_change(Browser *browser, Request request)
{
    if (request >= REQUEST_VIEW_TREE && request < REQUEST_VIEW_TREE + VIEW_TAB_COUNT)
        return switch_view(browser, (ViewId)(request - REQUEST_VIEW_TREE));
    if (request == REQUEST_NEXT_VIEW || request == REQUEST_PREVIOUS_VIEW)
        return cycle_view(browser, request == REQUEST_NEXT_VIEW);
    return (request == REQUEST_SUMMARY && switch_view(browser, VIEW_SUMMARY)) ||
           (request == REQUEST_PAGE && switch_view(browser, VIEW_PAGE)) ||
           (request == REQUEST_LINES && switch_view(browser, VIEW_LINES)) ||
           (request == REQUEST_ANNOTATE && switch_view(browser, VIEW_ANNOTATE));
}

static void back_out(Browser *browser)
{
    if (browser_return(browser))
        return;
    if (browser->sought)
        seek_set(browser, NULL);
    else
        filters_undo(browser);
}

static void quit(Browser *browser)
{
    browser->quitting = browser->view < VIEW_TAB_COUNT || !browser_return(browser);
    if (browser->quitting && !browser->diff && !browser->live.feed)
        notes_offer_file(browser, "Esc discards this profile. Enter saves it as: ");
}

static bool handle_general(Browser *browser, Request request)
{
    if (request == REQUEST_QUIT)
        quit(browser);
    else if (request == REQUEST_BACK)
        back_out(browser);
    else if (request == REQUEST_HELP)
        pane_show_help(&browser->screen);
    else if (request == REQUEST_DETAILS)
        detail_show(browser);
    else if (request == REQUEST_WHY)
        detail_show_why(browser);
    else if (request == REQUEST_INFO)
        detail_show_file(browser);
    else if (!screen_handle(&browser->screen, request))
        return false;
    if (request == REQUEST_MOUSE)
        browser_say(browser, "The mouse is %s", browser->screen.config.mouse ? "on" : "off");
    return true;
}

static void dispatch(Browser *browser, Request request)
{
    const View *view = browser_view(browser, browser->view);
    if (view->handle(browser, browser->states[browser->view], request) ||
        row_list_move(browser, request) || seek_handle(browser, request) ||
        notes_handle(browser, request)) {
        browser->has_chosen = true;
        return;
    }
    if (handle_view_change(browser, request) || filters_handle(browser, request) ||
        handover_handle(browser, request) || live_view_handle(browser, request) ||
        handle_general(browser, request))
        return;
    browser_say(browser, "%s does nothing in this %s", browser_key(browser, request).text,
                browser->diff ? "view of a diff" : "view");
}

static void click(Browser *browser, int x, int y)
{
    const View *view = browser_view(browser, browser->view);
    bool (*on_click)(Browser *, void *, int, int) = view->rows ? row_list_click : view->click;
    Canvas body = browser->body;
    browser->has_chosen |= y >= body.top;
    if (browser->tabs.height && y == browser->tabs.top && tabs_at(browser, x) != VIEW_COUNT)
        switch_view(browser, tabs_at(browser, x));
    else if (y >= body.top && y < body.top + body.height && on_click &&
             on_click(browser, browser->states[browser->view], x, y - body.top))
        dispatch(browser, REQUEST_OPEN);
}

static void take_action(Browser *browser, Action action)
{
    if (action.input.kind != INPUT_NONE && action.request != REQUEST_REDRAW) {
        buffer_truncate(&browser->message, 0);
        browser->greeting = false;
    }
    if (action.input.kind == INPUT_CLICK)
        click(browser, action.input.x, action.input.y);
    else if (action.input.key == CONTROL_KEY('C'))
        browser->quitting = true;
    else if (action.request)
        dispatch(browser, action.request);
    else if (action.input.key)
        browser_say(browser, "%s is not a key here: %s lists them",
                    key_spell(action.input.key).text, browser_key(browser, REQUEST_HELP).text);
}

static Error *show_first_view(Browser *browser, const BrowseStart *start)
{
    ViewId home = browser->diff ? VIEW_FUNCTIONS : VIEW_TREE;
    ViewId first = start->view ? browser_find_view(browser, start->view) : home;
    if (first == VIEW_COUNT)
        return error_usage("the browser has no view '%s'", start->view);
    if (start->function)
        analysis_list_fitting(browser->analysis, start->function, &browser->named);
    reveal_update(browser);
    Subject subject = subject_of_label(browser->analysis, 0);
    if (start->function)
        TRY(analysis_find_label(browser->analysis, start->function, &subject.label));
    browser_show(browser, first < VIEW_TAB_COUNT ? first : home, subject);
    if (first >= VIEW_TAB_COUNT)
        browser_visit(browser, first,
                      subject.label || first == VIEW_LINES ? subject : browser_subject(browser));
    browser->has_chosen = browser->diff || subject.label || start->bookmark;
    if (browser->diff)
        return NULL;
    AUTO_BUFFER Buffer options = {0};
    shape_print(start->shape, SHAPE_AS_LINES, &options);
    if (!start->bookmark)
        notes_greet(browser, !start->view && !start->function && !options.length);
    else if (!start->view && !start->function)
        notes_go_to_bookmark(browser, start->bookmark);
    browser->has_chosen |= browser->greeting;
    return NULL;
}

static Error *browse(Browser *browser, Profile *old, const BrowseStart *start)
{
    browser->screen = (Screen){.draw = frame_draw, .context = browser};
    browser->marks_recursion = true;
    const SnapshotFeed *feed = browser->live.feed = start->feed;
    browser->min_percent = old ? 0 : start->min_percent;
    AUTO_SHAPE Shape defaults =
        start->options ? defaults_for_profile(browser->profile) : (Shape){0};
    browser->screen.config = (Config){.hook = defaults_configure, .hook_context = &defaults};
    TRY(screen_open(&browser->screen));
    browser->defaults = shape_copy(old ? &(Shape){0} : &defaults);
    AUTO_SHAPE Shape shape = shape_copy(start->options ? &defaults : start->shape);
    Error *error = start->options ? shape_parse(&shape, start->options) : NULL;
    if (!old && !start->bookmark)
        column_plan_suggest(browser->profile, &shape);
    if (!error)
        error = defaults_blame(start->options ? &defaults : &(Shape){0},
                               browser_analyse(browser, old, &shape));
    if (!error && !old && browser->analysis->selection.event &&
        (browser->analysis->selection.event == wall_event(browser->profile) ||
         browser->analysis->selection.unit))
        browser->numbers = NUMBERS_WEIGHT;
    if (!error)
        error = show_first_view(browser, start);
    while (!error && !browser->quitting && !browser->screen.hung_up) {
        reveal_update(browser);
        screen_begin(&browser->screen);
        Action action = feed ? screen_wait_or_tick(&browser->screen, feed->interval_ms)
                             : screen_wait(&browser->screen);
        take_action(browser, action);
        if (action.ticked)
            live_view_follow(browser);
    }
    screen_close(&browser->screen);
    browser_free(browser);
    profile_free(browser->live.snapshot);
    return error;
}

Error *browse_profile(Profile *profile, const BrowseStart *start)
{
    return browse(&(Browser){.profile = profile}, NULL, start);
}

Error *browse_diff(Profile *old, Profile *new, DiffBasis basis, const BrowseStart *start)
{
    return browse(&(Browser){.profile = new, .basis = basis}, old, start);
}
