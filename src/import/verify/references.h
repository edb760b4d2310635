/* One pass over a whole binary, for the code addresses that it holds, computes or jumps to. It
 * may find too much, but not too little. */
#pragma once

#include "symbols/binary.h"

typedef enum {
    REFERENCE_POINTER,  /* held in data, or computed by code */
    REFERENCE_POSSIBLE, /* exported, or in a GOT slot that code reads */
    REFERENCE_JUMP,     /* short jumps are not found */
    REFERENCE_WATCHED,  /* asked for */
    REFERENCE_KIND_COUNT,
} ReferenceKind;

typedef struct References References;

/* Keeps the sources of the jumps to the `watched` addresses, or to all if that is NULL. Returns
 * NULL if the binary has no section headers, is too large or is of an unknown architecture.
 * Thread-safe. */
References *references_find(Binary *binary, const U64Vec *watched);

bool references_hold(const References *references, uint64_t address, ReferenceKind kind);

/* Appends the addresses of what may be jumps to a watched address. */
void references_jumps_to(const References *references, uint64_t address, U64Vec *sources);

/* Accepts NULL. */
void references_free(References *references);
