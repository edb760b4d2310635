#include "analysis/columns/column_plan.h"

#include "analysis/select/event.h"
#include "analysis/select/tag_query.h"
#include "base/memory.h"
#include "profile/copy/bookmark.h"
#include "profile/wall.h"

#include <string.h>

enum {
    MOST_SUGGESTED = 6
};

static size_t position_of(const ColumnPlan *plan, PlannedColumn wanted)
{
    size_t at = 0;
    while (at < plan->columns.count && (plan->columns.items[at].event != wanted.event ||
                                        plan->columns.items[at].recording != wanted.recording ||
                                        plan->columns.items[at].part != wanted.part))
        at++;
    return at;
}

/* Returns its position. Past the limit it adds just one, for the caller to notice. */
static size_t add_column(ColumnPlan *plan, PlannedColumn column)
{
    size_t at = position_of(plan, column);
    if (at == plan->columns.count && at <= LIMIT_COLUMNS)
        vec_push(&plan->columns, column);
    return at;
}

/* A column goes by its name, so an event that has an earlier one's cannot be one. */
static Id event_called(const Profile *profile, const char *name, size_t length)
{
    EACH_ID (id, &profile->events) {
        const char *other = profile->events.items[id].name;
        if (strncmp(other, name, length) == 0 && !other[length])
            return id;
    }
    return 0;
}

static void add_all_events(const Profile *profile, const Shape *shape, ColumnPlan *plan)
{
    AUTO_FREE Amount *amounts = event_amounts(profile);
    bool has_waits = selection_waiting_event(profile);
    Id main = tag_query_event(profile, shape, selection_main_event(profile));
    bool is_first = !plan->columns.count;
    EACH_ID (id, &profile->events) {
        const Event *event = &profile->events.items[id];
        bool is_behind_waits = has_waits && event_is_switch(event);
        if (id != main &&
            (!amounts[id].samples || is_behind_waits || plan->columns.count > LIMIT_COLUMNS))
            continue;
        Id named = event_called(profile, event->name, strlen(event->name));
        size_t at = add_column(plan, (PlannedColumn){.event = named});
        plan->lead = is_first && id == main ? at : plan->lead;
    }
}

static void add_recordings(const Profile *profile, const Shape *shape, ColumnPlan *plan)
{
    EACH_ID (id, &profile->recordings) {
        bool is_picked = !shape->recordings.count;
        VEC_EACH (text, &shape->recordings)
            is_picked |= recording_is_called(profile, id, *text);
        if (is_picked)
            add_column(plan, (PlannedColumn){.recording = id});
    }
}

/* An event's name may hold commas, as "cpu/event=0x3c,umask=0/" does. */
static size_t word_length(const Profile *profile, const char *words)
{
    size_t length = strcspn(words, ",");
    EACH_ID (id, &profile->events) {
        const char *name = profile->events.items[id].name;
        if (text_starts_with(words, name) && strchr(",", words[strlen(name)]))
            length = MAX(length, strlen(name));
    }
    return length;
}

static Error *add_word(const Profile *profile, const Shape *shape, const char *word,
                       ColumnPlan *plan)
{
    Id event = event_called(profile, word, strlen(word));
    if (!event && strcmp(word, "all") == 0) {
        add_all_events(profile, shape, plan);
    } else if (!event && strcmp(word, "recordings") == 0) {
        add_recordings(profile, shape, plan);
    } else {
        TRY(event_find(profile, word, &event));
        add_column(plan, (PlannedColumn){.event = event, .part = event_part(profile, word).name});
    }
    return NULL;
}

static Error *add_words(const Profile *profile, const Shape *shape, const char *words,
                        ColumnPlan *plan)
{
    while (*words) {
        size_t length = word_length(profile, words);
        AUTO_FREE char *word = string_copy_n(words, length);
        if (length)
            TRY(error_context(add_word(profile, shape, word, plan), "--columns"));
        words += length + (words[length] == ',');
        words += strspn(words, " ");
    }
    return NULL;
}

static Error *find_lead(const Profile *profile, const char *name, ColumnPlan *plan)
{
    Id event = 0;
    error_free(event_find(profile, name, &event));
    AUTO_BUFFER Buffer names = {0};
    for (size_t at = 0; at < plan->columns.count; at++) {
        PlannedColumn column = plan->columns.items[at];
        AUTO_FREE char *own = column_plan_name(plan, at, profile);
        if (strcmp(own, name) == 0 ||
            (column.event ? column.event == event && column.part == event_part(profile, name).name
                          : recording_is_called(profile, column.recording, name))) {
            plan->lead = at;
            return NULL;
        }
        buffer_format(&names, "%s%s", at ? ", " : "", own);
    }
    return error_new("--sort-by: there is no column '%s'; the columns are: %s", name,
                     buffer_text(&names));
}

Error *column_plan_build(const Profile *profile, const Shape *shape, ColumnPlan *plan)
{
    *plan = (ColumnPlan){0};
    VEC_EACH (words, &shape->columns)
        TRY(add_words(profile, shape, *words, plan));
    if (!plan->columns.count)
        return shape->sort_by ? error_usage("--sort-by needs --columns") : NULL;
    if (shape->event && plan->columns.items->event) {
        PlannedColumn shown = {.part = event_part(profile, shape->event).name};
        TRY(event_find(profile, shape->event, &shown.event));
        plan->lead = add_column(plan, shown);
    }
    if (plan->columns.count > LIMIT_COLUMNS)
        return error_new("--columns: there can be at most %d; name the events, or pick recordings "
                         "with --recording",
                         LIMIT_COLUMNS);
    return shape->sort_by ? find_lead(profile, shape->sort_by, plan) : NULL;
}

void column_plan_free(ColumnPlan *plan)
{
    vec_free(&plan->columns);
}

void column_plan_narrow(const ColumnPlan *plan, size_t column, const Profile *profile, Shape *shape)
{
    PlannedColumn own = plan->columns.items[column];
    shape_clear_columns(shape);
    if (own.event) {
        free(shape->event);
        shape->event = column_plan_name(plan, column, profile);
    } else {
        text_list_clear(&shape->recordings);
        vec_push(&shape->recordings, string_format("%u", own.recording));
    }
}

char *column_plan_name(const ColumnPlan *plan, size_t column, const Profile *profile)
{
    PlannedColumn own = plan->columns.items[column];
    if (own.event)
        return string_copy(own.part ? own.part : profile->events.items[own.event].name);
    const char *name = path_base_name(profile->recordings.items[own.recording].name);
    bool is_clear = *name && !event_called(profile, name, strlen(name));
    EACH_ID (id, &profile->recordings)
        is_clear &= id == own.recording || !recording_is_called(profile, id, name);
    return is_clear ? string_copy(name) : string_format("%u", own.recording);
}

void column_plan_suggest(const Profile *profile, Shape *shape)
{
    if (shape->event || shape->columns.count)
        return;
    Id wall = wall_event(profile);
    if (wall && tag_query_event(profile, shape, wall) == wall) {
        text_list_add(&shape->columns, WALL_COLUMNS);
        return;
    }
    SCOPED(column_plan_free) ColumnPlan plan = {0};
    if (profile->events.count > 2)
        add_all_events(profile, shape, &plan);
    if (plan.columns.count > 1 && plan.columns.count <= MOST_SUGGESTED) {
        text_list_add(&shape->columns, "all");
    } else if (plan.columns.count > 1) {
        vec_push(&shape->columns, column_plan_name(&plan, plan.lead, profile));
        for (size_t at = 0; shape->columns.count < MOST_SUGGESTED; at++)
            if (at != plan.lead)
                vec_push(&shape->columns, column_plan_name(&plan, at, profile));
    }
}
