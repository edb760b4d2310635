/* Tells functions that were folded into one piece of code from one function with several names. */
#pragma once

#include "verify/routine.h"

/* Appends the demangled names of the distinct functions that share the routine's code, one a line,
 * or nothing if there is only one. */
void list_folded_functions(CodeGraph *graph, const Routine *routine, Buffer *names);

/* Appends a symbol as people read it. */
void add_symbol_name(Buffer *out, const char *symbol);
