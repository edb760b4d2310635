/* Data types from debug info, without their typedefs and qualifiers. A type is read as far as it
 * is looked at, lives as long as its inspector (symbols/inspector.h), and belongs to that thread.
 */
#pragma once

#include "base/buffer.h"

typedef enum {
    TYPE_OPAQUE, /* void, a function, or a type that is only declared */
    TYPE_SCALAR,
    TYPE_POINTER, /* also a reference or a Box */
    TYPE_ARRAY,   /* all of its dimensions as one */
    TYPE_RECORD,  /* a struct, class, union, or Rust enum */
} TypeKind;

typedef struct Type Type;

typedef enum {
    MEMBER_FIELD,
    MEMBER_BASE, /* a base class */
    MEMBER_TAG,  /* a Rust enum's discriminant; its variants are fields that overlap */
} MemberKind;

typedef struct {
    const char *name;  /* "" for an anonymous member or a base class */
    const char *alias; /* the typedef that it was declared with, or NULL */
    Type *type;
    uint64_t offset, size; /* the bytes that hold it */
    uint32_t bits;         /* of a bit-field, else 0 */
    MemberKind kind;
} Member;

typedef struct {
    const Member *items; /* in order of offset */
    size_t count;
} Members;

struct Type {
    TypeKind kind;
    const char *name;  /* unqualified; "" if it has none */
    uint64_t size;     /* 0 if unknown */
    uint64_t row_size; /* of the last of an array's several dimensions, else 0 */

    bool is_reference; /* a pointer that gives no right to what lies beside its target */

    /* Read these through the functions below. A type without a `table` is complete as it is. */
    Type *target;
    Members members;
    struct TypeTable *table;
    void *entry;
    bool expanded;
};

enum {
    LIMIT_TYPE_MEMBERS = 4096
};

/* What a pointer points to, an array's element, or a record's parameter T. It may be NULL. */
Type *type_target(Type *type);

Members type_members(Type *type);

/* Whether two types are the same, although each unit has its own description. */
bool type_equals(Type *left, Type *right);

/* Appends the name, or else something like "Node *" or "int[8]". Accepts NULL, for void. */
void type_spell(Buffer *out, Type *type);

/* Appends the namespaces and types around a record, such as "std::collections". */
void type_spell_scope(Buffer *out, Type *type);
