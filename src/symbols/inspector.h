/* What debug info says of one function at a time: its code, and where its variables are.
 * Texts are as found in the file, and live as long as the inspector. */
#pragma once

#include "symbols/addr2line.h"
#include "symbols/dwarf/definition_index.h"
#include "symbols/dwarf/type.h"

/* One thread's view of one binary's debug info. */
typedef struct Inspector Inspector;

/* NULL if the binary has no debug info. All of its inspectors share `definitions`. */
Inspector *inspector_open(Binary *binary, DefinitionIndex *definitions);

/* Accepts NULL. */
void inspector_close(Inspector *inspector);

typedef struct {
    uint64_t low, high;
} AddressRange;

/* Sorted, and disjoint. */
typedef VEC(AddressRange) RangeVec;

/* Sorts ranges and joins those that touch. */
void ranges_normalise(RangeVec *ranges);

/* The index of the first range that ends after the address, or the count. */
size_t ranges_search(const RangeVec *ranges, uint64_t address);

bool ranges_overlap(const RangeVec *ranges, AddressRange range);

/* Turns to the function that holds the address, and gives all of its code, cold parts included.
 * The functions below are about that function. False if debug info has none there. */
bool inspector_select(Inspector *inspector, uint64_t address, RangeVec *ranges);

/* As addr2line_resolve, but quicker for functions that it has just been turned to. */
void inspector_resolve(Inspector *inspector, CodePlace *places, size_t count);

/* The compiler's name and version, or "". */
const char *inspector_producer(Inspector *inspector);

enum {
    BASE_CFA = -1
};

typedef enum {
    HELD_IN_REGISTER, /* its value is register `base` plus `offset` */
    HELD_IN_MEMORY,   /* its address is register `base`, or BASE_CFA, plus `offset` */
} Holding;

/* Where a variable, or a part of it, is while some code runs. */
typedef struct {
    AddressRange range;
    const char *name;
    Type *type;
    uint64_t part_offset, part_size; /* within the type */
    Holding holding;
    int base;
    int64_t offset;
} Variable;

typedef VEC(Variable) VariableVec;

/* Appends the places that overlap `wanted`, those of outer scopes first. Numbers in registers are
 * left out, and so are numbers that move about unless `with_spills`. */
void inspector_variables(Inspector *inspector, const RangeVec *wanted, bool with_spills,
                         VariableVec *variables);

/* What the function at the address returns, if it is in the same unit; else NULL. */
Type *inspector_returned(Inspector *inspector, uint64_t address);

typedef struct {
    const char *name;
    Type *type;
    uint64_t address;
} GlobalVariable;

/* The global or static variable that holds the address. The function's own static variables are
 * known once inspector_variables has run. Where the binary is too large to index as a whole, others
 * are sought in the function's unit, and only if `is_worth_a_walk`. */
bool inspector_global(Inspector *inspector, uint64_t address, bool is_worth_a_walk,
                      GlobalVariable *global);
