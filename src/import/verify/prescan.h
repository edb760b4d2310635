/* The reading of code that can be done ahead of the verdicts, on many threads. */
#pragma once

#include "import/verify/routine.h"

/* Sweeps the functions that hold return addresses, from location `first` on, and finds each
 * module's references once. If more locations may come, it keeps what any function would need. */
void prescan_code(CodeGraph *graph, Id first, bool more_may_come, unsigned jobs);
