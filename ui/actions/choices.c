#include "ui/actions/choices.h"

#include "analysis/about.h"
#include "analysis/columns/column_set.h"
#include "analysis/select/event.h"
#include "analysis/select/shape_text.h"
#include "analysis/tree/threads.h"
#include "base/memory.h"
#include "ui/widgets/picker.h"

#include <string.h>

/* A picker of several, each item of which stands for one text of a list in the shape. */
typedef struct {
    Picker picker;
    Shape shape;
    TextList *list; /* of that shape */
    TextList texts; /* by item; the first item stands for an empty list */
} Choice;

static bool shows_recordings(const Shape *shape)
{
    return shape->columns.count && strcmp(shape->columns.items[0], "recordings") == 0;
}

static void choice_begin(Choice *choice, const Browser *browser, const char *title)
{
    choice->picker.title = title;
    choice->picker.several = true;
    choice->shape = shape_copy(&browser->analysis->shape);
    picker_add(&choice->picker, (PickerItem){.label = "all", .share = 1});
    text_list_add(&choice->texts, "");
}

static void choice_add(Choice *choice, PickerItem item, const char *text)
{
    VEC_EACH (present, choice->list)
        item.ticked |= strcmp(*present, text) == 0;
    picker_add(&choice->picker, item);
    text_list_add(&choice->texts, text);
}

static void choice_run(Choice *choice, Browser *browser)
{
    if (picker_run(&browser->screen, &choice->picker)) {
        const PickerItem *items = choice->picker.items.items;
        text_list_clear(choice->list);
        for (size_t at = 1; !items[0].ticked && at < choice->picker.items.count; at++)
            if (items[at].ticked)
                text_list_add(choice->list, choice->texts.items[at]);
        /* The recording that the rows were sorted by may be gone. */
        if (choice->list == &choice->shape.recordings && shows_recordings(&choice->shape)) {
            free(choice->shape.sort_by);
            choice->shape.sort_by = NULL;
        }
        browser_filter(browser, &choice->shape);
    }
    picker_free(&choice->picker);
    shape_free(&choice->shape);
    text_list_clear(&choice->texts);
    vec_free(&choice->texts);
}

static void add_rows(Choice *choice, const Browser *browser, uint32_t group)
{
    AUTO_VEC ThreadRows rows = {0};
    thread_list(browser->analysis, group, false, &rows);
    VEC_EACH (row, &rows) {
        bool by_name = group == GROUP_COMMAND;
        /* Numbers mean nothing across the two sides of a diff. */
        if (by_name && row->threads == 1 && !browser->diff)
            continue;
        AUTO_FREE char *number = string_format("%u", row->number);
        AUTO_FREE char *remark =
            by_name ? string_format("all %u of this name", row->threads)
                    : string_format("%s %s", group == GROUP_THREAD ? "tid" : "pid", number);
        double share = amount_percent(row->amount, browser->analysis->selection.all) / 100;
        choice_add(choice, (PickerItem){.label = row->name, .remark = remark, .share = share},
                   by_name || browser->diff ? row->name : number);
    }
}

static void pick_threads(Browser *browser, bool processes)
{
    Choice choice = {.picker.has_shares = true};
    choice_begin(&choice, browser, processes ? "Processes" : "Threads");
    choice.list = processes ? &choice.shape.processes : &choice.shape.threads;
    add_rows(&choice, browser, processes ? GROUP_PROCESS : GROUP_COMMAND);
    if (!processes && !browser->diff)
        add_rows(&choice, browser, GROUP_THREAD);
    choice_run(&choice, browser);
}

static void pick_recordings(Browser *browser)
{
    Choice choice = {0};
    choice_begin(&choice, browser, "Recordings");
    choice.list = &choice.shape.recordings;
    EACH_ID (id, &browser->profile->recordings) {
        const Recording *recording = &browser->profile->recordings.items[id];
        AUTO_FREE char *number = string_format("%u", id);
        AUTO_FREE char *label = string_format("%u %s", id, path_base_name(recording->name));
        choice_add(&choice, (PickerItem){.label = label, .remark = recording->host}, number);
    }
    choice_run(&choice, browser);
}

static bool shows_event(const Analysis *analysis, Id event)
{
    for (size_t at = 0; at < (analysis->diff ? 1 : analysis->columns.count); at++)
        if (analysis_selection(analysis, at)->event == event)
            return true;
    return false;
}

/* An item's value is its event, or 0 for the one that asks for a column for each recording. */
static Error *take_events(const Browser *browser, const Picker *picker, Shape *shape)
{
    size_t count = 0;
    bool by_recording = false;
    const char *lead = NULL;
    shape_clear_columns(shape);
    VEC_EACH (item, &picker->items) {
        if (picker->several ? !item->ticked : item != &picker->items.items[picker->cursor])
            continue;
        by_recording |= !item->value;
        if (item->value && (!count++ || item->value == browser->analysis->selection.event))
            lead = item->label;
        if (item->value)
            text_list_add(&shape->columns, item->label);
    }
    if (by_recording && count > 1)
        return error_new("A column for each recording shows one event: tick only one");
    if (count < 2)
        shape_clear_columns(shape);
    if (count == 1 && !by_recording && !browser->diff && strcmp(lead, WALL_EVENT_NAME) == 0)
        text_list_add(&shape->columns, WALL_COLUMNS);
    if (by_recording)
        text_list_add(&shape->columns, "recordings");
    return lead ? shape_set(shape, "event", lead) : NULL;
}

static void sort_by_next(Browser *browser)
{
    const Analysis *analysis = browser->analysis;
    if (!column_set_is(analysis)) {
        browser_say(browser, "There is one column: %s puts several events side by side",
                    browser_key(browser, REQUEST_EVENT).text);
        return;
    }
    size_t next = column_set_at(analysis, (analysis->lead_position + 1) % analysis->columns.count);
    AUTO_SHAPE Shape shape = shape_copy(&analysis->shape);
    if (!browser_failed(browser, shape_set(&shape, "sort-by", analysis->columns.items[next].name)))
        browser_reshape(browser, &shape);
}

static void pick_event(Browser *browser)
{
    const Profile *profile = browser->profile;
    AUTO_PICKER Picker picker = {
        .title = selection_waiting_event(profile) ? "Events" : "Events (on-CPU only: no waiting)",
        .several = !browser->diff && (profile->events.count > 2 || profile->recordings.count > 2)};
    SCOPED(about_free) About about = {0};
    if (browser_failed(browser, about_gather(browser->profile, &about)))
        return;
    EACH_ID (id, &profile->events) {
        const Event *event = &profile->events.items[id];
        uint64_t samples = about.events[id].samples / MAX(event->scale, 1);
        AUTO_FREE char *remark = string_format("%s %s%s", text_count(samples).text,
                                               event_sample_noun(event), samples == 1 ? "" : "s");
        bool present = id == browser->analysis->selection.event;
        picker.cursor = present ? picker.items.count : picker.cursor;
        picker_add(&picker, (PickerItem){.label = event->name,
                                         .remark = remark,
                                         .ticked = shows_event(browser->analysis, id),
                                         .value = id});
    }
    if (picker.several && profile->recordings.count > 2)
        picker_add(&picker, (PickerItem){.label = "a column for each recording",
                                         .ticked = shows_recordings(&browser->analysis->shape)});
    if (!picker_run(&browser->screen, &picker))
        return;
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    if (!browser_failed(browser, take_events(browser, &picker, &shape)))
        browser_filter(browser, &shape);
}

bool choices_handle(Browser *browser, Request request)
{
    if (request == REQUEST_THREADS || request == REQUEST_PROCESSES)
        pick_threads(browser, request == REQUEST_PROCESSES);
    else if (request == REQUEST_RECORDINGS)
        pick_recordings(browser);
    else if (request == REQUEST_EVENT)
        pick_event(browser);
    else if (request == REQUEST_SORT_BY && !browser->diff)
        sort_by_next(browser);
    else
        return false;
    return true;
}
