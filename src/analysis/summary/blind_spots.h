/* Findings about what a recording cannot show. */
#pragma once

#include "analysis/summary/summary.h"

void find_unseen_kernel(Summary *summary);
void find_missing_debug_info(Summary *summary);
