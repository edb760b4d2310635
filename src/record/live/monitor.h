/* Steps a live recording on a thread of its own, and offers snapshots of it about twice a second.
 */
#pragma once

#include "record/live/live.h"

typedef struct Monitor Monitor;

/* The recording must have a history, and outlive the monitor. */
Monitor *monitor_start(Live *live);

/* A snapshot that has not been handed out yet, or NULL. It is of the history's span, or with
 * `is_whole` of all. `shown` is the last one, or NULL. The caller frees the result. */
MUST_USE Error *monitor_next(Monitor *monitor, bool is_whole, const Profile *shown,
                             Profile **snapshot);

/* Stops the recording too. Accepts NULL. */
void monitor_stop(Monitor *monitor);
