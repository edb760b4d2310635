/* Where a binary defines its global variables, and the records that some units only declare. It is
 * built on first use, and threads share it. */
#pragma once

#include "base/compiler.h"

typedef struct DefinitionIndex DefinitionIndex;

/* The more of the samples the binary has, the more debug info is worth walking. */
DefinitionIndex *definition_index_new(uint64_t samples);

/* Accepts NULL. */
void definition_index_free(DefinitionIndex *index);
