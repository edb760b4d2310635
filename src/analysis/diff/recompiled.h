/* What the compiler did differently to the functions of a diff that moved. */
#pragma once

#include "analysis/tree/analysis.h"

typedef enum {
    RECOMPILED_NOT_INLINED,
    RECOMPILED_INLINED,
    RECOMPILED_NOT_VECTORISED,
    RECOMPILED_VECTORISED,
} RecompilationKind;

typedef struct {
    LabelId label;
    RecompilationKind kind;
    double size; /* of the change in its total, or in its caller's */
} Recompilation;

typedef VEC(Recompilation) Recompilations;

/* The few that matter, largest first. `owners` is by link: the nearest link of the user's code at
 * or above it, or 0. The caller frees the result. */
Recompilations recompilations_find(const Analysis *joined, const LinkId *owners);

/* "no longer inlined", "now vectorised"... */
const char *recompilation_words(RecompilationKind kind);
