#include "input/pprof/sample_types.h"

#include "base/memory.h"

static const struct {
    const char *spellings, *unit;
    uint64_t factor;
} units[] = {
    {"count", "", 1},
    {"bytes byte", "bytes", 1},
    {"nanoseconds nanosecond ns", "nanoseconds", 1},
    {"microseconds microsecond us", "nanoseconds", 1000},
    {"milliseconds millisecond ms", "nanoseconds", 1000000},
    {"seconds second s", "nanoseconds", 1000000000},
};

/* Our own export writes fractional counts in a unit such as "1/1000 count". */
static uint32_t take_scale(const char **unit)
{
    Span rest = span_of(*unit);
    uint64_t scale;
    if (!span_take(&rest, "1/") || !span_to_decimal(span_split(&rest, " "), &scale) || !scale ||
        scale > UINT32_MAX || span_is_empty(rest))
        return 1;
    *unit = rest.start;
    return (uint32_t)scale;
}

/* Returns the event's unit. */
static const char *read_unit(const char *unit, SampleType *type)
{
    type->scale = take_scale(&unit);
    type->factor = 1;
    for (size_t at = 0; at < COUNT_OF(units); at++)
        if (span_among(span_of(unit), units[at].spellings)) {
            type->factor = units[at].factor;
            unit = units[at].unit;
            break;
        }
    type->is_count = !*unit;
    return unit;
}

static const char *name_of(const Message *message, size_t at)
{
    return message_text(message, message->profile->sample_types[at]->type);
}

static uint64_t period_in(const Message *message, const char *unit)
{
    const Pprof__Profile *profile = message->profile;
    bool applies = profile->period_type && profile->period > 0 &&
                   strcmp(message_text(message, profile->period_type->unit), unit) == 0;
    return applies ? (uint64_t)profile->period : 0;
}

static bool has_negatives(const Pprof__Profile *profile, size_t type)
{
    for (size_t at = 0; at < profile->n_samples; at++)
        if (profile->samples[at]->values[type] < 0)
            return true;
    return false;
}

static size_t find_type(const Message *message, const char *name)
{
    size_t at = 0;
    while (at < message->profile->n_sample_types && strcmp(name_of(message, at), name) != 0)
        at++;
    return at;
}

static void add_type(SampleType *type, const Message *message, size_t at, Profile *profile)
{
    const char *name = name_of(message, at);
    const char *given_unit = message_text(message, message->profile->sample_types[at]->unit);
    const char *unit = read_unit(given_unit, type);
    type->period = period_in(message, given_unit);
    bool is_cpu = strcmp(unit, "nanoseconds") == 0 && strstr(name, "cpu");
    AUTO_FREE char *unique = *name && find_type(message, name) == at
                                 ? string_copy(name)
                                 : string_format("%s#%zu", name, at + 1);
    Event event = {.name = profile_text(profile, unique),
                   .kind = is_cpu ? EVENT_CPU_TIME : EVENT_COUNT_OF_THINGS,
                   .scale = type->scale,
                   .derived = profile->events.count > 1, /* they are the same samples again */
                   .unit = profile_text(profile, is_cpu ? "" : unit)};
    type->event = table_add(&profile->events, event);
}

Error *sample_types_add(SampleTypes *types, const Message *message, Profile *profile, Id recording)
{
    size_t count = message->profile->n_sample_types;
    const char *wanted = message_text(message, message->profile->default_sample_type);
    size_t first = *wanted ? MIN(find_type(message, wanted), count - 1) : count - 1;
    *types = (SampleTypes){.count = count, .counter = find_type(message, "samples")};
    for (size_t turn = 0; turn < count; turn++) {
        size_t at = turn == 0 ? first : turn - (turn <= first);
        if (!has_negatives(message->profile, at))
            add_type(&types->items[at], message, at, profile);
        else
            profile_warn(profile, recording, WARNING_DISTORTS, "negative values",
                         "`%s` has negative values, as a difference does, and is left out; "
                         "`stackview diff` compares two whole profiles",
                         name_of(message, at));
    }
    if (profile->events.count == 1)
        return error_new("the pprof profile has negative values, as a difference does; give the "
                         "two whole profiles to `stackview diff`");
    if (types->counter < count && !types->items[types->counter].is_count)
        types->counter = count;
    return NULL;
}

/* How many samples lie behind a value decides what a diff takes for noise. Heap and lock profiles
 * do not say, but pair a number of things with their size, and may give a period for that. */
static uint64_t estimate_samples(const SampleTypes *types, const int64_t *values, size_t at)
{
    const SampleType *items = types->items;
    size_t things = at, size = at;
    if (items[at].is_count && at + 1 < types->count && items[at + 1].event &&
        !items[at + 1].is_count)
        size = at + 1;
    else if (!items[at].is_count && at && items[at - 1].is_count)
        things = at - 1;
    uint64_t samples = UINT64_MAX;
    if (items[things].is_count)
        samples = (uint64_t)values[things] / MAX(items[things].period, 1);
    if (items[size].period)
        samples = MIN(samples, (uint64_t)values[size] / items[size].period);
    return samples == UINT64_MAX ? 0 : samples;
}

StackTotal sample_types_amount(const SampleTypes *types, const Pprof__Sample *sample, size_t at)
{
    const SampleType *type = &types->items[at];
    StackTotal amount = {.event = type->event};
    if (!type->event)
        return amount;
    if (__builtin_mul_overflow((uint64_t)sample->values[at], type->factor, &amount.weight))
        amount.weight = UINT64_MAX;
    if (types->counter < types->count)
        amount.samples = (uint64_t)sample->values[types->counter];
    else if (amount.weight)
        amount.samples = estimate_samples(types, sample->values, at);
    if (amount.weight && !amount.samples)
        amount.samples = type->scale;
    return amount;
}
