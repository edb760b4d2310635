/* Findings among the kinds of cost: a heavy kind, SipHash, a growing vector. */
#pragma once

#include "analysis/summary/summary.h"

void find_heavy_costs(Summary *summary);
