/* What the blobs of profile/annotation.h hold. Packing returns bytes that the caller frees.
 * Unpacking checks everything, returns false on damage, and yields safe text in the arena. */
#pragma once

#include "base/arena.h"
#include "profile/annotation.h"

/* A run of whole instructions. */
typedef struct {
    uint64_t address;
    uint32_t size;
    const uint8_t *bytes; /* NULL if the code was left out */
} CodePiece;

typedef struct {
    const char *file; /* "" if unknown */
    uint32_t line;
} SourcePlace;

/* The function itself, which is scope 0, or one inlined call within it. */
typedef struct {
    uint32_t parent;  /* a smaller index */
    const char *name; /* as Function.raw */
    SourcePlace definition, call;
} CodeScope;

/* Holds from its address up to the next span's. */
typedef struct {
    uint64_t address;
    uint32_t scope; /* the innermost */
    SourcePlace place;
} CodeSpan;

/* The name of a function, slot or variable that the code refers to by address. */
typedef struct {
    uint64_t address;
    const char *name; /* as Function.raw */
} CodeTarget;

/* One out-of-line function. All but the scopes are sorted by address; there is always a scope 0. */
typedef struct {
    VEC(CodePiece) pieces;
    VEC(CodeScope) scopes;
    VEC(CodeSpan) spans;
    VEC(CodeTarget) targets;
    bool excerpt; /* only the code around the samples was kept, and no spans */
} FunctionCode;

typedef VEC(FunctionCode) FunctionCodeVec;

void function_code_free(FunctionCode *code);

/* Each returns NULL if there is none. */
const CodePiece *function_code_piece(const FunctionCode *code, uint64_t address);
const CodeSpan *function_code_span(const FunctionCode *code, uint64_t address);
const char *function_code_target(const FunctionCode *code, uint64_t address);

/* Leaves `module` 0. */
CodeBundle code_bundle_pack(const FunctionCode *functions, size_t count, bool with_code);

/* Appends the bundle's functions, which the caller frees; none if it is damaged. */
bool code_bundle_unpack(const CodeBundle *bundle, Arena *arena, FunctionCodeVec *functions);

typedef struct {
    uint32_t number;
    const char *text; /* tabs are expanded */
} SourceLine;

typedef VEC(SourceLine) SourceLineVec;

Blob source_lines_pack(const SourceLineVec *lines);
bool source_lines_unpack(Blob blob, Arena *arena, SourceLineVec *lines);

enum {
    LIMIT_FIELD_DEPTH = 16
};

/* A row of a layout. The members of a field follow it, one level deeper. */
typedef struct {
    const char *name, *type;
    uint64_t offset, size; /* in bytes, from the start of the outermost type */
    uint32_t depth;
    uint32_t bits; /* of a bit-field, else 0 */
} TypeField;

typedef VEC(TypeField) TypeFieldVec;

Blob type_fields_pack(const TypeFieldVec *fields);
bool type_fields_unpack(Blob blob, Arena *arena, TypeFieldVec *fields);
