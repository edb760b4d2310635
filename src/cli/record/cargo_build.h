/* Has cargo build with debug info, and learns what it would run, so that only that is recorded. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* All zero is nothing built. */
typedef struct {
    StringVec command; /* runs the programs in turn, each as cargo would */
    char *path;
    int descriptor;
} CargoBuild;

/* `words` are "cargo" and its arguments. */
MUST_USE Error *cargo_build(CargoBuild *build, const StringVec *words);

void cargo_build_free(CargoBuild *build);
