/* The report of `stackview check`. */
#pragma once

#include "analysis/tree/analysis.h"

#include <stdio.h>

/* Lists the `limit` heaviest findings, and beyond them every suspicious recursion. */
void report_check_text(FILE *out, const Analysis *analysis, size_t limit);
void report_check_json(FILE *out, const Analysis *analysis, size_t limit);
