/* The shape that the browser opens with, unless options say otherwise. */
#pragma once

#include "analysis/tree/analysis.h"

/* Folded if some code is known to be the user's, and with numbered threads together. */
Shape defaults_for_profile(const Profile *profile);

/* A ConfigHook for the shaping options of the configuration file. `shape` is a Shape. */
bool defaults_configure(void *shape, const char *name, const char *value, Error **error);

/* Adds to an error from the first analysis what the configuration file had set. Accepts NULL. */
MUST_USE Error *defaults_blame(const Shape *defaults, Error *error);
