/* Findings about the locks that threads waited for. */
#pragma once

#include "analysis/summary/summary.h"

void find_contended_locks(Summary *summary);
void find_stuck_threads(Summary *summary);
