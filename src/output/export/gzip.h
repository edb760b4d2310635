#pragma once

#include "base/error.h"

#include <stdio.h>

/* Writes the bytes as a whole gzip file. A failed write is left in the stream. */
MUST_USE Error *gzip_write(const void *bytes, size_t size, FILE *out);
