/* What debug info knows of functions that share one piece of code. */
#pragma once

#include "base/buffer.h"
#include "base/interner.h"
#include "symbols/binary.h"

/* Appends the linkage name of the function that the source calls at a return address. False if
 * debug info does not say. */
bool binary_called_name(Binary *binary, uint64_t return_address, Buffer *name);

/* Adds the names of the C functions that the source defines, which a plain alias is not. Adds none
 * if there is no debug info, or too much to read for this. */
void binary_defined_names(Binary *binary, Interner *names);
