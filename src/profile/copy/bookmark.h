/* Keeps bookmarks on the recordings and events that they select, when a copy renumbers or renames
 * those. */
#pragma once

#include "profile/profile.h"

/* Whether `--recording TEXT` picks it: by number, name, base name or host. */
bool recording_is_called(const Profile *profile, Id recording, const char *text);

/* Makes every bookmark select its recordings by number. Call it before their names change. */
void bookmarks_number_recordings(Profile *profile);

typedef struct {
    const Profile *from, *to;
    const Id *recordings, *events; /* for each row of `from` its id in `to`, or 0 */
} BookmarkMove;

/* Appends a bookmark's options as `to` needs them. Returns false if it selects only recordings that
 * `to` lacks. */
bool bookmark_move_options(const BookmarkMove *move, const char *options, Buffer *out);
