/* From an offset in a type to the fields there. Whatever does not fit the layout is unknown. */
#pragma once

#include "symbols/dwarf/type.h"

/* Memory at `offset` plus some multiple of `stride` from the start of a `type`. */
typedef struct {
    Type *type; /* NULL if unknown */
    int64_t offset;
    uint64_t stride; /* 0 if the offset is exact */
    bool anchored;   /* `offset` itself is reached, so it is not displaced as in a[i - 1] */
    bool alone;      /* a variable or a reference's target; otherwise it may be in an array */
} Pointee;

typedef struct {
    Type *type;      /* the outermost that is no array */
    uint64_t offset; /* within it, with variable indexes taken as 0 */
    Pointee pointee; /* what the field points to, if the access is of just one pointer */
} FieldMatch;

/* Finds what an access of `size` bytes touches. If `path` is not NULL, appends the names of the
 * fields: "a, b" for neighbours and "a | b" for those that share their bytes. */
bool field_find(Pointee place, uint64_t size, FieldMatch *match, Buffer *path);

/* Whether an `inner` starts at the place: the type itself, or a member, base or element of it. */
bool field_holds(Pointee place, Type *inner);

/* Whether a pointer to it says nothing of what is there: void, char or u8. */
bool field_is_untyped(const Type *type);

/* Whether a record merely wraps one value, as Rust's NonNull and C++'s std::atomic do. Paths and
 * layouts stop there. */
bool field_is_wrapper(const Type *type);
