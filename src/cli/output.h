/* The one rule for files that commands write: none is overwritten without --force. */
#pragma once

#include "base/os/staged_file.h"
#include "cli/command.h"

#include <stdio.h>

/* clang-format off */
#define OPTION_FORCE {"force", NULL, "replace the output file if it exists", 'f'}
/* clang-format on */

/* Fails if `path` exists and --force was not given. Call it before the work, and pass
 * `*replacement` on when the file is committed. */
MUST_USE Error *output_check(const Arguments *arguments, const char *path,
                             Replacement *replacement);

typedef Error *OutputWriter(void *context, FILE *out);

/* Runs `write` on stdout if `path` is NULL or "-". Otherwise the file appears whole or not at all,
 * under the rule above. A device or FIFO is written in place. */
MUST_USE Error *output_write(const Arguments *arguments, const char *path, OutputWriter *write,
                             void *context);
