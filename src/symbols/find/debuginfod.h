/* libdebuginfod is loaded only when needed: with libcurl it takes longer than a small import. */
#pragma once

#include "symbols/elf/elf_file.h"

bool debuginfod_is_configured(void);
bool debuginfod_is_usable(void); /* configured, and its library is installed */

/* Each gives the path of a downloaded file, which the caller frees, or NULL. */
char *debuginfod_fetch(const BuildId *id, bool executable);
char *debuginfod_fetch_source(const BuildId *id, const char *source);
