/* Keeps of a profile only what is known to be harmless to publish. */
#pragma once

#include "profile/table.h"

typedef struct {
    StringVec names;    /* of users and hosts, beyond those that the profile reveals */
    StringVec insisted; /* names that never count as everyday */
} RedactionHints;

/* Drops the annotations and `meta`, and leaves of every other column what its description keeps.
 * Even there, the name of a known user or host becomes "REDACTED". Notes and bookmarks stay on
 * their nodes.
 *
 * A short or everyday name, such as "max" or "build", is far more often part of a function's name
 * by chance, and stays there unless it is in a path. Returns the number of functions for which that
 * happened. The old texts stay in the profile's memory, but no row refers to them. */
size_t profile_redact(Profile *profile, const RedactionHints *hints);

/* Clears the PRIVATE numbers of rows that no profile holds. */
void redact_numbers(const Table *table, void *rows, size_t count);
