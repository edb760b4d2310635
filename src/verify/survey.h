/* The reading of code that can be done ahead of the verdicts, on many threads. */
#pragma once

#include "verify/routine.h"

/* Sweeps the functions that hold return addresses, and finds each module's references. */
void survey_code(CodeGraph *graph, unsigned jobs);
