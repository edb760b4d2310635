/* Choosing among a profile's events. */
#pragma once

#include "analysis/select/selection.h"
#include "base/span.h"
#include "profile/wall.h"

/* The samples and periods of each event, by event id. The caller frees. */
Amount *event_amounts(const Profile *profile);

/* By its whole name, else without its modifiers or PMU: "cycles" for "cpu_core/cycles/u". */
MUST_USE Error *event_find(const Profile *profile, const char *name, Id *event);

/* "running", "waiting" and the name of each cause stand for parts of the event `wall`, as which
 * event_find gives them. For another name, `name` is NULL and the part has every cause. */
typedef struct {
    const char *name; /* static */
    uint32_t causes;  /* a bit for each WaitCause */
} EventPart;

EventPart event_part(const Profile *profile, const char *name);

/* Whether two events count the same thing, although perhaps with another precision. */
bool events_are_alike(const Event *left, const Event *right);

/* Its name without the PMU and the modifiers. */
Span event_base(const Event *event);
bool event_has_base(const Event *event, const char *base);

/* Whether two events count on the same type of core, and at the same privilege levels. */
bool events_share_scope(const Event *left, const Event *right);

/* Whether it samples context switches. */
bool event_is_switch(const Event *event);

/* NULL, or the warning for an event that one core type of several counted. The caller frees. */
char *event_hybrid_caveat(const Profile *profile, Id event);

/* Whether the samples have times, and can be read. */
bool profile_has_times(const Profile *profile);

/* The longest of the recordings. */
uint64_t profile_duration(const Profile *profile);

/* The event shown by default, and the one of waiting time. Each is 0 if there is none. */
Id selection_main_event(const Profile *profile);
Id selection_waiting_event(const Profile *profile);

/* Whether a sample's address is that of the instruction which caused it. */
bool event_is_exact(const Profile *profile, Id id);
