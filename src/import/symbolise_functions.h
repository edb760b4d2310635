/* Function rows for what a binary says of a place. */
#pragma once

#include "binary/place.h"
#include "profile/builder.h"

/* A new row, until its names are worked out. */
typedef struct {
    Id function;
    const char *raw, *qualified;
    const char *file; /* NULL where the row's is no path */
} UndescribedFunction;

/* Start with the builder set and the rest zero. */
typedef struct {
    ProfileBuilder *builder;
    Map by_definition; /* by module and Definition.identity */
    Map by_symbol;     /* physical functions, by module, symbol and definition */
    Map files;         /* by the address of the path */
    VEC(UndescribedFunction) undescribed;
    Arena texts;
} FunctionMaker;

Id function_maker_file(FunctionMaker *maker, const char *path);

/* The function whose machine code holds the place, or 0 if it has no name. Ask for these first:
 * a definition without a linkage name then has its symbol's name where it is inlined too. */
Id function_maker_physical(FunctionMaker *maker, Id module, const CodePlace *place);

/* `file` and `line` are a place in the function's body. */
Id function_maker_inlined(FunctionMaker *maker, Id module, const Definition *definition,
                          const char *file, uint32_t line);

/* Sets the name, debug name, key and origin of the rows made since the last call. */
void function_maker_describe(FunctionMaker *maker, unsigned jobs);

void function_maker_free(FunctionMaker *maker);
