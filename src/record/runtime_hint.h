/* Runtimes whose functions have names only if they were started with a flag. */
#pragma once

#include "record/target.h"

/* Appends a line for each such runtime among the target's processes that lacks its flag. */
void runtime_hints(const Target *target, Buffer *out);
