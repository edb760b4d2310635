/* Chains that another tool unwound, such as perf inject or simpleperf. They hold an address within
 * each call, where the kernel's hold the address after it, and they skip no caller. */
#pragma once

#include "import/callgraph/routine.h"
#include "profile/build/builder.h"

/* Gives the stacks of such recordings their return addresses, and the recordings CALL_GRAPH_DWARF.
 * Returns whether it found any: then the new locations need names, and no stack may be added. */
bool call_addresses_convert(CodeGraph *graph, ProfileBuilder *builder);
