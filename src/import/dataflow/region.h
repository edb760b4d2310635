/* The code that data flow must cover to explain some accesses. */
#pragma once

#include "import/dataflow/access.h"

typedef struct {
    uint32_t count; /* of the block's first instructions that take part; 0 for none */
    bool open;      /* it can be reached in ways that are not followed */
} Coverage;

/* One for each block. The caller frees. */
Coverage *region_choose(const Blocks *all, const AccessVec *accesses);
