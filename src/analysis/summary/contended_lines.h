/* Finds false and true sharing of cache lines. */
#pragma once

#include "analysis/summary/summary.h"

void find_contended_lines(Summary *summary);
