/* The pieces of code that make up a function, and the jumps by which it leaves them. */
#pragma once

#include "import/callgraph/routine.h"

/* Whether its name says that it is a stretch of another function, which may enter it anywhere. */
bool routine_is_piece(const Routine *routine);

/* The routine, and the pieces that the compiler split off it: its .cold, .part and .__part. */
const Routines *routine_parts(CodeGraph *graph, Routine *routine);

/* Whether code in `piece` runs as part of a call to `routine`. */
bool routine_includes(CodeGraph *graph, Routine *routine, const Routine *piece);

/* The stubs and the code of other functions that the routine reaches by jumps that name their
 * target. Of very many, it lists the nearest. */
const Routines *routine_onward(CodeGraph *graph, Routine *routine);

/* Whether a call of it ends only by an exception, a longjmp or the end of the thread. */
bool routine_never_returns(CodeGraph *graph, Routine *routine);
