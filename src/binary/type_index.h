/* Where a binary defines its global variables, and the records that some units only declare. It is
 * built on first use, and threads share it. */
#pragma once

typedef struct DefinitionIndex DefinitionIndex;

DefinitionIndex *definition_index_new(void);

/* Accepts NULL. */
void definition_index_free(DefinitionIndex *index);
