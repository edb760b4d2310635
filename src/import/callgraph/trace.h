/* Where the register of an indirect call or jump got its value. Rust, and RISC code built with
 * -fno-plt, load a GOT slot into a register and call that, sometimes a whole loop later. */
#pragma once

#include "import/callgraph/routine.h"

enum {
    TRACED_SLOTS = 8
};

typedef struct {
    uint64_t slots[TRACED_SLOTS]; /* fixed addresses that it was loaded from, on some path */
    uint32_t slot_count;
    bool has_other; /* on some path it came from elsewhere */
    bool is_switch; /* it was computed from a table of places in this function */
    bool is_field;  /* it was loaded from `field_offset` past some other register */
    int64_t field_offset;
} Origins;

Origins trace_site(CodeGraph *graph, Routine *routine, const CallSite *site);

/* Appends the addresses that the routine's code computes, as an IFUNC resolver does. */
void trace_taken_addresses(CodeGraph *graph, Routine *routine, U64Vec *addresses);

/* Appends the addresses that the routine computes and leaves in registers for a call. */
void trace_arguments(CodeGraph *graph, Routine *routine, const CallSite *site, U64Vec *addresses);

/* Accepts NULL. */
void listing_free(struct Listing *listing);
