/* Where calls and jumps lead: through PLT stubs, GOT slots, imported names and IFUNC resolvers. */
#pragma once

#include "import/verify/routine.h"

/* Any kind of routine; NULL for a jump that stays within the function. */
Routine *call_site_destination(CodeGraph *graph, Routine *routine, CallSite *site);

/* Whether the site is a jump that names the target, itself or by a slot. */
bool call_site_jumps_to(CodeGraph *graph, Routine *routine, CallSite *site, const Routine *target);

/* The routine, and the pieces that the compiler split off it: its .cold and .part. */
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

/* The symbol or imported name that a destination stands for, or NULL. */
const char *destination_name(CodeGraph *graph, Routine *destination);
