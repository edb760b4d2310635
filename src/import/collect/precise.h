/* The first step up the stack of a precise sample. Its address is that of the instruction at which
 * the event fired, but its registers, and so the start of its dump, show that instruction done. */
#pragma once

#include "import/collect/walk.h"
#include "import/unwind/unwind.h"

typedef enum {
    PRECISE_STEPPED,
    PRECISE_UNFIT, /* the registers seem to be of another moment */
    PRECISE_LOST,  /* the leaf has returned, and there is no telling where to */
} PreciseStep;

/* After a step, `*shown` is NULL, or the site
 * that stands for the caller where its function is known but not which of its calls was made. */
PreciseStep precise_step(const Walker *walker, Spaces spaces, Unwinder *unwinder, const Site *leaf,
                         Site **shown);
