/* Takes out of a profile what its owner may not want to publish. */
#pragma once

#include "profile/profile.h"

typedef struct {
    StringVec names;    /* of users and hosts, beyond those that the profile reveals */
    StringVec insisted; /* names that never count as everyday */
    const char *home;   /* one more home directory, or NULL */
} RedactionHints;

/* Drops the annotations, `meta`, host names, command lines and the directories of recordings. In
 * every text, a home directory becomes "~" and the name of a user or host "REDACTED". Authors
 * become "author1", "author2"... Notes and bookmarks stay on their nodes.
 *
 * A short or everyday name, such as "max" or "build", is far more often part of a function's name
 * by chance, and stays there unless it is in a path. Returns the number of functions for which that
 * happened. The old texts stay in the profile's memory, but no row refers to them. */
size_t profile_redact(Profile *profile, const RedactionHints *hints);
