#include "ui/actions/tags.h"

#include "analysis/select/shape_text.h"
#include "analysis/select/tag_query.h"
#include "base/memory.h"
#include "ui/widgets/picker.h"
#include "ui/widgets/prompt.h"

#include <string.h>

/* An item's value is its key's id times USE_COUNT, plus one of these. */
enum {
    USE_GROUP,
    USE_WEIGH,
    USE_FILTER,
    USE_COUNT
};

static bool is_called(const char *text, const char *name)
{
    return text && strcmp(text, name) == 0;
}

/* Several columns may show one event, as those of recordings do. */
static bool is_first_of_its_event(const Analysis *analysis, size_t column)
{
    return !column || (!analysis->diff &&
                       analysis_selection(analysis, column)->event != analysis->selection.event);
}

static void add_items(Picker *picker, const Browser *browser, Id event, size_t use)
{
    static const char *const verbs[USE_COUNT] = {"split the tree by", "weigh by", "filter by"};
    const Profile *profile = browser->profile;
    const Shape *shape = &browser->analysis->shape;
    EACH_ID (id, &profile->tag_keys) {
        const TagKey *key = &profile->tag_keys.items[id];
        if (key->event != event || (use == USE_WEIGH && key->kind != TAG_INTEGER))
            continue;
        AUTO_FREE char *label = string_format("%s %s", verbs[use], key->name);
        const char *present = use == USE_GROUP ? shape->group_by : shape->weigh_by;
        picker_add(picker,
                   (PickerItem){.label = label,
                                .remark = profile->events.items[key->event].name,
                                .ticked = use != USE_FILTER && is_called(present, key->name),
                                .value = (size_t)id * USE_COUNT + use});
    }
}

/* Choosing the present key again turns it off. */
static void toggle(char **setting, const char *name)
{
    bool was_on = is_called(*setting, name);
    free(*setting);
    *setting = was_on ? NULL : string_copy(name);
}

static bool ask_condition(Browser *browser, const char *name, Shape *shape)
{
    AUTO_FREE char *label =
        string_format("Keep samples (a value, or such as >10) whose %s is: ", name);
    AUTO_FREE char *text = prompt_run(&browser->screen, (Prompt){.label = label});
    if (!text || !*text)
        return false;
    AUTO_FREE char *condition =
        string_format("%s%s%s", name, strchr("!<>=", *text) ? "" : "=", text);
    return !browser_failed(browser, shape_set(shape, "tag", condition));
}

void tags_pick(Browser *browser)
{
    AUTO_PICKER Picker picker = {.title = "Tags"};
    const Analysis *analysis = browser->analysis;
    for (size_t column = 0; column < analysis->columns.count; column++)
        for (size_t use = 0; is_first_of_its_event(analysis, column) && use < USE_COUNT; use++)
            add_items(&picker, browser, analysis_selection(analysis, column)->event, use);
    if (!picker.items.count)
        browser_say(browser, "These samples have no tags, such as a tracepoint's arguments");
    if (!picker_run(&browser->screen, &picker))
        return;
    size_t value = picker.items.items[picker.cursor].value;
    const char *name = browser->profile->tag_keys.items[value / USE_COUNT].name;
    AUTO_SHAPE Shape shape = shape_copy(&browser->analysis->shape);
    if (value % USE_COUNT != USE_FILTER)
        toggle(value % USE_COUNT == USE_GROUP ? &shape.group_by : &shape.weigh_by, name);
    else if (!ask_condition(browser, name, &shape))
        return;
    browser_filter(browser, &shape);
}
