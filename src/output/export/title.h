/* What an export calls itself. */
#pragma once

#include "analysis/tree/analysis.h"

/* "perf.db, cpu-clock --focus merge". The caller frees. */
char *export_title(const Analysis *analysis);
