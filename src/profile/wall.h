/* The event `wall`, whose samples are spans that cover each thread's life without gap or overlap.
 * A span ends at its sample's time and lasts its weight. Its total says what the thread did. */
#pragma once

#include "profile/profile.h"

#define WALL_EVENT_NAME "wall"
#define WALL_COLUMNS WALL_EVENT_NAME ",running,waiting"

bool event_is_wall(const Event *event);

/* What its samples are called: "span" for wall time, and otherwise "sample". */
const char *event_sample_noun(const Event *event);

/* 0 if the profile has none. */
Id wall_event(const Profile *profile);

/* "running", "lock", "page-fault" and so on. These words are stable. */
const char *wait_cause_name(uint32_t cause);

/* Sets `parked` for the threads that only wait for work. */
void wall_mark_parked(Profile *profile);
