/* Function rows for what a binary says of a place. */
#pragma once

#include "profile/build/builder.h"
#include "symbols/addr2line.h"

/* A new row, until its names are worked out. */
typedef struct {
    Id function;
    const char *raw, *qualified;
    const char *file;             /* NULL where the row's is no path */
    const Definition *definition; /* or NULL */
} UndescribedFunction;

typedef struct {
    const char *file;
    uint32_t line;
} BodyPlace;

/* Start with the builder set and the rest zero. */
typedef struct {
    ProfileBuilder *builder;
    Map by_definition; /* by module and Definition.identity */
    Map by_symbol;     /* physical functions, by module, symbol and definition */
    Map files;         /* by the address of the path */
    Map body_numbers;  /* as by_definition */
    VEC(BodyPlace) bodies;
    VEC(UndescribedFunction) undescribed;
    Arena texts;
} FunctionMaker;

Id function_maker_file(FunctionMaker *maker, const char *path);

/* Show it every place of a batch before asking for functions. Line tables alone declare nothing,
 * so the first line seen in a body stands in: it says whose code this is, and which closure. */
void function_maker_observe(FunctionMaker *maker, const CodePlace *places, const Id *modules,
                            size_t count, unsigned jobs);

/* The function whose machine code holds the place, or 0 if it has no name. Ask for these first:
 * a definition without a linkage name then has its symbol's name where it is inlined too. */
Id function_maker_physical(FunctionMaker *maker, Id module, const CodePlace *place);

Id function_maker_inlined(FunctionMaker *maker, Id module, const Definition *definition);

/* Sets the name, debug name, key and origin of the rows made since the last call. */
void function_maker_describe(FunctionMaker *maker, unsigned jobs);

void function_maker_free(FunctionMaker *maker);
