/* From the place of each instruction to a function's scopes and spans. */
#pragma once

#include "profile/annotation_codec.h"
#include "symbols/addr2line.h"

/* `places` are resolved and in order. Scope 0 must be there already, with its name. */
void spans_from_places(FunctionCode *code, const CodePlace *places, size_t count);
