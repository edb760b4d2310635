/* Which of a function's instructions the samples implicate. */
#pragma once

#include "base/arena.h"
#include "import/dataflow/decoding.h"
#include "import/dataflow/field.h"

/* An address that is on some stack. */
typedef struct {
    uint64_t address;
    uint64_t self;  /* samples taken there */
    uint64_t calls; /* samples below the call whose last byte is there */
    Id frame;
    Id function;      /* the physical one */
    const char *name; /* its raw name */
} Hit;

typedef VEC(Hit) HitVec;

/* As MemoryAccess. */
typedef struct {
    uint32_t step;
    uint32_t skid;
    bool is_indexed;
    uint64_t heat; /* how much effort it deserves, in samples; at least 1 */
    Type *type;
    uint64_t offset;
    const char *field;
} Access;

typedef VEC(Access) AccessVec;

/* Appends, in order and without types, each instruction with a memory operand that was sampled or
 * that runs just before one that was. `hits` are sorted. */
void accesses_choose(const Blocks *blocks, Decoding *decoding, const HitVec *hits,
                     AccessVec *accesses);
