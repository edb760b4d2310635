/* Findings in the machine code of the hottest functions. */
#pragma once

#include "analysis/summary/summary.h"

void find_unoptimised_build(Summary *summary);
void find_scalar_loops(Summary *summary);
