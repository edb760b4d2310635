/* Where calls and jumps lead: through PLT stubs, GOT slots, imported names and IFUNC resolvers. */
#pragma once

#include "import/callgraph/routine.h"

/* Any kind of routine; NULL for a jump that stays within the function. */
Routine *call_site_destination(CodeGraph *graph, Routine *routine, CallSite *site);

/* What the IFUNC resolver at the address may return. */
Routine *resolver_choices(CodeGraph *graph, Id module, uint64_t address);

typedef struct {
    Routines routines; /* code, and the goal even if it is a stub */
    bool pointer, lost;
} Arrivals;

/* Replaces `arrivals` with the functions that control may enter at a destination. An imported name
 * is looked for in `goal`'s module first, since that is the one that ran. */
void follow_links(CodeGraph *graph, Routine *destination, Routine *goal, Arrivals *arrivals);

bool stub_leads_to(CodeGraph *graph, Routine *stub, Routine *goal);

/* The symbol or imported name that a destination stands for, or NULL. */
const char *destination_name(CodeGraph *graph, Routine *destination);
