/* What debug info knows of functions that share one piece of code. */
#pragma once

#include "binary/binary.h"
#include "base/buffer.h"

/* Appends the linkage name of the function that the source calls at a return address. False if
 * debug info does not say. */
bool binary_called_name(Binary *binary, uint64_t return_address, Buffer *name);

/* How many of a C function's symbols have a definition of their own in the source, which a plain
 * alias lacks. Negative if there is no debug info for it, or too much to search. */
int binary_count_definitions(Binary *binary, const Symbol *symbol);
