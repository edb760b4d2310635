/* A live recording at one moment, as a profile like any other. Its store has the samples, captures
 * annotations when they are first asked for, and can save it as a database. */
#pragma once

#include "record/live/live.h"

/* Of the history's span, or with `is_whole` of its archive. Call it from the thread that steps the
 * recording. The snapshot may then go to another, and is freed before the recording is closed. */
MUST_USE Error *snapshot_take(Live *live, bool is_whole, Profile **snapshot);

/* Whether its annotations were asked for. */
bool snapshot_was_annotated(const Profile *snapshot);

/* Captures them ahead of that. */
MUST_USE Error *snapshot_annotate(Profile *snapshot);
