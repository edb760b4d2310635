#include "analysis/select/event.h"

#include "base/memory.h"
#include "profile/wall.h"

#include <string.h>

/* "cpu_core/cycles/uP" and "cycles:uP" in parts. */
typedef struct {
    size_t pmu_length;
    const char *base;
    size_t base_length;
    const char *modifiers;
} EventName;

static EventName parse_name(const char *name)
{
    const char *open = strchr(name, '/'), *close = strrchr(name, '/');
    EventName parts = {.base = name, .base_length = strlen(name), .modifiers = ""};
    if (open != close) {
        parts = (EventName){(size_t)(open - name), open + 1, (size_t)(close - open) - 1, close + 1};
        parts.modifiers += *parts.modifiers == ':';
    }
    const char *colon = memrchr(parts.base, ':', parts.base_length);
    size_t tail = colon ? parts.base_length - (size_t)(colon + 1 - parts.base) : 0;
    if (colon && strspn(colon + 1, "ukhIGHpPSDWebR") >= tail) {
        parts.base_length -= tail + 1;
        parts.modifiers = colon + 1;
    }
    return parts;
}

static bool same_base(const EventName *left, const EventName *right)
{
    return left->base_length == right->base_length &&
           memcmp(left->base, right->base, left->base_length) == 0;
}

static bool same_pmu(const char *left, const char *right)
{
    size_t length = parse_name(left).pmu_length;
    return length == parse_name(right).pmu_length && strncmp(left, right, length) == 0;
}

/* One bit for the user's code and one for the kernel's. */
static unsigned privilege_levels(const EventName *name)
{
    unsigned levels =
        (strchr(name->modifiers, 'u') ? 1 : 0) | (strchr(name->modifiers, 'k') ? 2 : 0);
    return levels ? levels : 3;
}

static bool count_the_same(const char *left, const char *right)
{
    EventName one = parse_name(left), other = parse_name(right);
    return same_base(&one, &other) && privilege_levels(&one) == privilege_levels(&other);
}

bool events_are_alike(const Event *left, const Event *right)
{
    return left->kind == right->kind && count_the_same(left->name, right->name) &&
           same_pmu(left->name, right->name);
}

Span event_base(const Event *event)
{
    EventName parts = parse_name(event->name);
    return (Span){parts.base, parts.base + parts.base_length};
}

/* Terms may follow the name, as in "cycles/period=1000/" or "cpu/cycles,period=1000/". */
bool event_has_base(const Event *event, const char *base)
{
    EventName parts = parse_name(event->name);
    size_t length = strlen(base);
    return (text_starts_with(event->name, base) && event->name[length] == '/') ||
           (text_starts_with(parts.base, base) &&
            (parts.base_length == length || parts.base[length] == ','));
}

bool events_share_scope(const Event *left, const Event *right)
{
    EventName one = parse_name(left->name), other = parse_name(right->name);
    /* A core type's PMU has an underscore, as in cpu_atom or armv8_cortex_a53. */
    bool has_cores =
        memchr(left->name, '_', one.pmu_length) || memchr(right->name, '_', other.pmu_length);
    return privilege_levels(&one) == privilege_levels(&other) &&
           (!has_cores || same_pmu(left->name, right->name));
}

bool event_is_switch(const Event *event)
{
    return text_starts_with(event->name, "sched:sched_switch") ||
           text_starts_with(event->name, "context-switches") || strcmp(event->name, "cs") == 0 ||
           text_starts_with(event->name, "cs:");
}

/* perf opens an event once for each core type's PMU: cpu_core and cpu_atom, or armv8_... */
static bool are_core_types(const Event *left, const Event *right)
{
    return parse_name(left->name).pmu_length && parse_name(right->name).pmu_length &&
           !same_pmu(left->name, right->name) && count_the_same(left->name, right->name);
}

Amount *event_amounts(const Profile *profile)
{
    Amount *amounts = NEW_ARRAY(Amount, profile->events.count);
    VEC_EACH (total, &profile->totals)
        amount_add(&amounts[total->event], (Amount){total->samples, total->weight});
    return amounts;
}

static Id busiest_core_type(const Profile *profile, const Amount *amounts, Id event)
{
    const Event *events = profile->events.items;
    Id busiest = event;
    EACH_ID (id, &profile->events)
        if (amounts[id].samples > amounts[busiest].samples &&
            are_core_types(&events[event], &events[id]))
            busiest = id;
    return busiest;
}

/* A file of perf's has wall time besides, but scripts that read it expect its own events. */
static bool was_recorded_for_wall(const Profile *profile)
{
    VEC_EACH (event, &profile->events)
        if (text_starts_with(event->name, "sched:sched_switch"))
            return false;
    return true;
}

Id selection_main_event(const Profile *profile)
{
    if (profile->events.count <= 2)
        return (Id)profile->events.count - 1;
    /* The first that has samples, where the context switches behind waiting time come last. */
    AUTO_FREE Amount *amounts = event_amounts(profile);
    Id best = 1;
    unsigned best_rank = 0;
    EACH_ID (id, &profile->events) {
        const Event *event = &profile->events.items[id];
        unsigned rank = event_is_switch(event) ? 1 : event->kind == EVENT_OFF_CPU ? 2 : 3;
        if (event_is_wall(event))
            rank = was_recorded_for_wall(profile) ? 4 : 0;
        if (amounts[id].samples && rank > best_rank) {
            best = id;
            best_rank = rank;
        }
    }
    return busiest_core_type(profile, amounts, best);
}

Id selection_waiting_event(const Profile *profile)
{
    EACH_ID (id, &profile->events)
        if (profile->events.items[id].kind == EVENT_OFF_CPU &&
            !event_is_wall(&profile->events.items[id]))
            return id;
    return wall_event(profile);
}

EventPart event_part(const Profile *profile, const char *name)
{
    EventPart whole = {NULL, UINT32_MAX};
    if (!name || !wall_event(profile))
        return whole;
    EACH_ID (id, &profile->events)
        if (strcmp(profile->events.items[id].name, name) == 0)
            return whole;
    for (uint32_t cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        if (strcmp(name, wait_cause_name(cause)) == 0)
            return (EventPart){wait_cause_name(cause), 1U << cause};
    return strcmp(name, "waiting") == 0 ? (EventPart){"waiting", ~(1U << WAIT_NONE)} : whole;
}

Error *event_find(const Profile *profile, const char *name, Id *event)
{
    if (event_part(profile, name).name) {
        *event = wall_event(profile);
        return NULL;
    }
    EventName wanted = {.base = name, .base_length = strlen(name)};
    AUTO_BUFFER Buffer names = {0};
    Id loose = 0;
    bool ambiguous = false;
    EACH_ID (id, &profile->events) {
        const Event *row = &profile->events.items[id];
        if (strcmp(row->name, name) == 0) {
            *event = id;
            return NULL;
        }
        EventName parts = parse_name(row->name);
        if (same_base(&parts, &wanted)) {
            ambiguous |= loose && !are_core_types(row, &profile->events.items[loose]);
            loose = loose ? loose : id;
        }
        if (names.length < 500)
            buffer_format(&names, "%s%s", id > 1 ? ", " : "", row->name);
    }
    if (!loose && strcmp(name, WALL_EVENT_NAME) == 0)
        return error_new("the profile has no wall time; `stackview record --wall` adds it");
    if (!loose && strcmp(name, "off-cpu") == 0 && !wall_event(profile))
        return error_new("the profile is on-CPU only; `stackview record --off-cpu` adds waiting");
    if (!loose || ambiguous)
        return error_new("%s '%s'; the profile has: %s",
                         loose ? "several events are called" : "there is no event", name,
                         names.length ? buffer_text(&names) : "none");
    AUTO_FREE Amount *amounts = event_amounts(profile);
    *event = busiest_core_type(profile, amounts, loose);
    return NULL;
}

char *event_hybrid_caveat(const Profile *profile, Id event)
{
    const Event *events = profile->events.items;
    if (!parse_name(events[event].name).pmu_length)
        return NULL;
    AUTO_FREE Amount *amounts = event_amounts(profile);
    AUTO_BUFFER Buffer others = {0};
    uint64_t samples = amounts[event].samples;
    EACH_ID (id, &profile->events)
        if (amounts[id].samples && are_core_types(&events[event], &events[id])) {
            buffer_format(&others, "%s%s", others.length ? ", " : "", events[id].name);
            samples += amounts[id].samples;
        }
    if (!others.length)
        return NULL;
    return string_format("one core type only: %s has %.1f%% of the run's samples, and the rest are "
                         "in %s (--event)",
                         events[event].name,
                         100.0 * (double)amounts[event].samples / (double)samples,
                         buffer_text(&others));
}

uint64_t profile_duration(const Profile *profile)
{
    uint64_t duration = 0;
    VEC_EACH (recording, &profile->recordings)
        duration = MAX(duration, recording->duration);
    return duration;
}

bool profile_has_times(const Profile *profile)
{
    return profile->store && profile_duration(profile);
}

/* A page fault is raised by the instruction itself, before it is done. */
bool event_is_exact(const Profile *profile, Id id)
{
    static const char *const faults[] = {"page-faults", "faults", "minor-faults", "major-faults"};
    const Event *event = &profile->events.items[id];
    for (size_t at = 0; at < COUNT_OF(faults); at++)
        if (text_starts_with(event->name, faults[at]))
            return true;
    return event->precise;
}
