/* POSIX extended regular expressions that ignore case unless they hold a capital. */
#pragma once

#include "base/progress.h"

typedef struct Pattern Pattern;

/* A pattern also matches any text that holds it literally, so `operator()` finds itself. Fails
 * with ERROR_USAGE if it is no regular expression, or too large. */
MUST_USE Error *pattern_new(const char *text, Pattern **result);

/* Like pattern_new, but what would fail is matched literally only: for text still being typed. */
Pattern *pattern_new_lenient(const char *text);

/* Lets `progress`, which is copied and may be NULL, cancel the matches that follow. */
void pattern_watch(Pattern *pattern, const Progress *progress);

/* Once a match is cancelled or hits a limit, it and all later ones are false. So whoever matches
 * must call pattern_check before using the answers. */
bool pattern_matches(Pattern *pattern, const char *text);

/* Why the answers since the last check cannot be trusted, if so. Accepts NULL. */
MUST_USE Error *pattern_check(Pattern *pattern);

/* Accepts NULL. */
void pattern_free(Pattern *pattern);

#define AUTO_PATTERN SCOPED(pattern_free_variable)
void pattern_free_variable(Pattern **pattern);
