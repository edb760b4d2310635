/* What must be known of all stacks before any is judged. */
#pragma once

#include "base/interner.h"
#include "import/verify/witness.h"

/* How the samples at or below a stack were recorded, and what is known of the stack so far. */
enum {
    BY_FRAME_POINTERS = 1 << 0,
    BY_DWARF = 1 << 1,
    MAY_SKID = 1 << 2,         /* a sample ends here, and its address may be older than its stack */
    ALL_JUNK = 1 << 3,         /* no frame down to here is in any mapping */
    BY_LINK_REGISTER = 1 << 4, /* a frameless leaf's caller was recorded */
    BY_ANOTHER_TOOL = 1 << 5,  /* which does not say where it gave up */
    UNWOUND = 1 << 6,          /* an exception or a longjmp is in flight here or below */
};

typedef struct {
    Routine *routine;
    bool is_frameless, unwinds;
} Callee;

typedef struct {
    const Profile *profile;
    CodeGraph *graph;
    Id next_total;     /* the first that it has not seen */
    VEC(uint8_t) bits; /* by stack id */
    U32Vec classes;    /* by location id: those of one class get the same verdict as callees */
    Interner class_keys;
    VEC(Callee) callees; /* by class */
    Witnesses witnesses;
} StackFacts;

/* Takes in the new totals, and the stacks from `first_new` on. Lists in `changed` the earlier
 * stacks that were judged before a sample ended at them. */
void stack_facts_update(StackFacts *facts, Id first_new, U32Vec *changed);

uint32_t stack_facts_class(StackFacts *facts, Id location);

/* NULL if the location is in none. */
Routine *stack_facts_routine(StackFacts *facts, Id location);

/* Whether only a frame pointer led to the stack's caller. */
bool stack_facts_by_frame_pointers(const StackFacts *facts, Id stack);

void stack_facts_free(StackFacts *facts);
