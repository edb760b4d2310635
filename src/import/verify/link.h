/* Where calls and jumps lead: through PLT stubs, GOT slots, imported names and IFUNC resolvers. */
#pragma once

#include "import/verify/routine.h"

/* Any kind of routine; NULL for a jump that stays within the function. */
Routine *call_site_destination(CodeGraph *graph, Routine *routine, CallSite *site);

/* What the IFUNC resolver at the address may return. */
Routine *resolver_choices(CodeGraph *graph, Id module, uint64_t address);

/* Whether its name says that it is a stretch of another function, which may enter it anywhere. */
bool routine_is_piece(const Routine *routine);

/* The routine, and the pieces that the compiler split off it: its .cold, .part and .__part. */
const Routines *routine_parts(CodeGraph *graph, Routine *routine);

/* Whether code in `piece` runs as part of a call to `routine`. */
bool routine_includes(CodeGraph *graph, Routine *routine, const Routine *piece);

typedef struct {
    Routines routines; /* code, and the goal even if it is a stub */
    bool pointer, lost;
} Arrivals;

/* Replaces `arrivals` with the functions that control may enter at a destination. An imported name
 * is looked for in `goal`'s module first, since that is the one that ran. */
void follow_links(CodeGraph *graph, Routine *destination, Routine *goal, Arrivals *arrivals);

bool stub_leads_to(CodeGraph *graph, Routine *stub, Routine *goal);

/* The stubs and the code of other functions that the routine reaches by jumps that name their
 * target. Of very many, it lists the nearest. */
const Routines *routine_onward(CodeGraph *graph, Routine *routine);

/* Whether a call of it ends only by an exception, a longjmp or the end of the thread. */
bool routine_never_returns(CodeGraph *graph, Routine *routine);

/* The symbol or imported name that a destination stands for, or NULL. */
const char *destination_name(CodeGraph *graph, Routine *destination);
