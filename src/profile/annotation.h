/* The rows behind annotation: machine code, source text and data types. They are read from the
 * database only when asked for: see ProfileStore. */
#pragma once

#include "profile/rows.h"

/* A contiguous run of one function's machine code. */
typedef struct {
    Id module, function;
    uint64_t address;
    Blob bytes;
} CodeRange;

typedef struct {
    VEC(CodeRange) ranges;
} Annotations;
