/* The data that accesses touch, by forward data flow to a fixed point over only the blocks that
 * lead up to them. */
#pragma once

#include "import/dataflow/access.h"

/* Finds the types by data flow from the variables of the inspector's function. The names of fields
 * go to the arena. */
void access_flow_explain(const Blocks *blocks, Decoding *decoding, Binary *binary,
                         Inspector *inspector, AccessVec *accesses, Arena *arena);
