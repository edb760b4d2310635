/* Tells functions that were folded into one piece of code from one function with several names. */
#pragma once

#include "import/callgraph/routine.h"

/* Appends the demangled names of the distinct functions that share the routine's code, one a line,
 * or nothing if there is only one. */
void icf_list_functions(CodeGraph *graph, const Routine *routine, Buffer *names);

/* Appends a symbol as people read it. */
void icf_add_name(Buffer *out, const char *symbol);
