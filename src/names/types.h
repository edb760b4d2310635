/* The types that names mention: of Rust's impl blocks, and in parameter lists. */
#pragma once

#include "names/parse.h"

typedef enum {
    TYPE_NAMED,   /* a struct, an enum or a trait object */
    TYPE_BARE,    /* a primitive, or a generic parameter */
    TYPE_BUILT_IN /* a slice, array, tuple, pointer, function or closure */
} TypeKind;

typedef struct {
    TypeKind kind;
    Span reference; /* "&", "&mut " or nothing */
    Span text;      /* without the reference; for a built-in type, its shape: "[_]" */
    Span owner;     /* what its methods go by unless it is named: "slice", "u8" */
    bool is_generic;
} RustType;

typedef struct {
    RustType type;
    Span trait; /* empty in an inherent impl */
} RustImpl;

/* Reads the word of a PART_IMPL. */
RustImpl rust_impl_read(Span word);

typedef struct {
    bool paths;     /* a::b::C rather than C */
    bool arguments; /* the outermost generic arguments; those within them always go */
} TypeDetail;

/* Appends a type, or a list of them, with no more than the given detail. */
void type_append(Buffer *out, Span text, TypeDetail detail);

/* Appends the outer type of drop_in_place's argument, in its brackets. Does nothing for other
 * parts: that one function says nothing without its argument. */
void type_append_dropped(Buffer *out, const NamePart *part, bool with_path);
