/* Tells the user's own code from libraries. */
#pragma once

#include "profile/core.h"

/* `file` is the absolute path of the function's source and `name` its demangled name; each is NULL
 * or "" when unknown, and `module` may be NULL. Thread-safe. */
Origin names_origin(const Module *module, const char *file, const char *name);
