/* libiberty's demanglers, kept within bounds of stack, time and output. They take symbols without
 * suffixes, of at most NAMES_MAX_SYMBOL bytes, and append nothing when they fail. */
#pragma once

#include "base/buffer.h"

typedef enum {
    CPP_FAILED,
    CPP_WHOLE,
    CPP_OUTLINE, /* only the path of a template: a::b<...> */
} CppResult;

CppResult iberty_demangle_cpp(Buffer *out, const char *symbol, bool with_return_type);
bool iberty_demangle_rust(Buffer *out, const char *symbol);
bool iberty_demangle_d(Buffer *out, const char *symbol);
