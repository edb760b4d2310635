/* What a run of instructions does to the registers and the stack, in terms of the values that they
 * held before it. */
#pragma once

#include "arch/instruction.h"
#include "base/vec.h"

/* An unknown plus an offset. Unknown N is what general register N held at the start. */
typedef struct {
    uint32_t unknown;
    uint64_t offset;
} Term;

enum {
    UNKNOWN_ZERO = GENERAL_REGISTER_LIMIT, /* makes the term a constant */
    UNKNOWN_FIRST_MADE,
};

typedef struct {
    Term address, value;
    bool is_first; /* `value` is an unknown that stands for what was there at the start */
} Slot;

typedef struct {
    const ArchitectureInfo *architecture;
    Term registers[GENERAL_REGISTER_LIMIT];
    VEC(Slot) slots; /* the words that were read or written, oldest first */
    uint32_t next_unknown;
} Effects;

static inline bool term_equals(Term one, Term other)
{
    return one.unknown == other.unknown && one.offset == other.offset;
}

/* Those of no instructions. */
Effects effects_none(const ArchitectureInfo *architecture);
void effects_free(Effects *effects);

/* A call counts with its return. A return counts for nothing. */
void effects_add(Effects *effects, const Instruction *instruction);

/* The word at an address. */
Term effects_load(Effects *effects, Term address);

/* The slot that first held an unknown, or NULL if it does not come from memory. */
const Slot *effects_origin(const Effects *effects, uint32_t unknown);
