/* Extended regular expressions that ignore case unless they hold a capital. */
#pragma once

#include "base/error.h"

typedef struct Pattern Pattern;

/* A pattern also matches any text that holds it literally, so `operator()` finds itself. Fails
 * with ERROR_USAGE if it is no regular expression, or one that would take too long. */
MUST_USE Error *pattern_new(const char *text, Pattern **result);

/* Like pattern_new, but what would fail is matched literally only: for text still being typed. */
Pattern *pattern_new_lenient(const char *text);

bool pattern_matches(const Pattern *pattern, const char *text);

/* Accepts NULL. */
void pattern_free(Pattern *pattern);
