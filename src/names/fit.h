/* Names in columns that are too narrow. */
#pragma once

#include "base/buffer.h"

/* Appends a short, full or raw name in at most `width` cells, and returns the cells used. What is
 * left out shows as `ellipsis`: first arguments and parameters, then the front of the path, and
 * only then the middle of the function's own name. The name must be safe text. */
size_t names_fit(Buffer *out, const char *name, size_t width, const char *ellipsis);
