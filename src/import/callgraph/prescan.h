/* The reading of code that can be done ahead of the verdicts, on many threads. */
#pragma once

#include "import/callgraph/routine.h"

/* Sweeps the functions that hold return addresses, from location `first` on, and finds each
 * module's references once. */
void prescan_code(CodeGraph *graph, Id first, unsigned jobs);
