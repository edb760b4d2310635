#include "ui/actions/choices.h"

#include "analysis/about.h"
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

static void pick_event(Browser *browser)
{
    const Profile *profile = browser->profile;
    AUTO_PICKER Picker picker = {
        .title = selection_waiting_event(profile) ? "Events" : "Events (on-CPU only: no waiting)"};
    SCOPED(about_free) About about = {0};
    if (browser_failed(browser, about_gather(browser->profile, &about)))
        return;
    EACH_ID (id, &profile->events) {
        const Event *event = &profile->events.items[id];
        uint64_t samples = about.events[id].samples / MAX(event->scale, 1);
        AUTO_FREE char *remark =
            string_format("%s sample%s", text_count(samples).text, samples == 1 ? "" : "s");
        bool present = id == browser->analysis->selection.event;
        picker.cursor = present ? picker.items.count : picker.cursor;
        picker_add(&picker,
                   (PickerItem){.label = event->name, .remark = remark, .ticked = present});
    }
    if (!picker_run(&browser->screen, &picker))
        return;
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    if (!browser_failed(browser,
                        shape_set(&shape, "event", picker.items.items[picker.cursor].label)))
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
    else
        return false;
    return true;
}
