/* The grammar of demangled C, C++ and Rust names, as libiberty, LLVM and DWARF spell them. Every
 * span points into the parsed text, or at a constant. */
#pragma once

#include "names/brackets.h"

typedef enum {
    PART_WORD,         /* an identifier, a destructor or an operator */
    PART_IMPL,         /* <Type as Trait>, <Type>, <impl Type> or <impl Trait for Type> */
    PART_SILENT,       /* (anonymous namespace), {impl#3}, __cxx11: it tells a reader nothing */
    PART_UNNAMED_TYPE, /* a lambda's, if operator() follows */
    /* The rest are closures in the wide sense. */
    PART_CLOSURE,
    PART_LAMBDA,
    PART_ASYNC_FN,
    PART_ASYNC_BLOCK,
    PART_ASYNC_CLOSURE,
    PART_COROUTINE,
    PART_KIND_COUNT,
} PartKind;

enum {
    NO_ORDINAL = -1,
    MAX_NAME_PARTS = 48
};

/* What stands between two "::". */
typedef struct {
    Span word;
    Span arguments;  /* generic ones, with their brackets */
    Span parameters; /* with their parentheses and qualifiers */
    PartKind kind;
    int ordinal;
} NamePart;

typedef struct {
    size_t count; /* at least 1 */
    Span tag;     /* {shim}, {thunk}...: the code only leads to the named function */
    bool is_plt;
    NamePart parts[MAX_NAME_PARTS]; /* a lambda and its operator() are one part */
} ParsedName;

/* Parses a whole function name, leaving out its return type, hash and clone suffixes. */
bool name_parse(Span text, ParsedName *name);

/* Parses the path at the start of the text. Returns its end, or NULL. */
const char *name_parse_path(Span text, ParsedName *name);

bool name_is_generic(const ParsedName *name);

static inline bool part_kind_is_closure(PartKind kind)
{
    return kind >= PART_CLOSURE;
}

/* A closure's kind as compilers spell it ("async_fn"), and as short names do ("async"). */
const char *closure_spelling(PartKind kind);
const char *closure_label(PartKind kind);
