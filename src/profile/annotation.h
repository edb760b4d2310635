/* The rows behind annotation: machine code, source text and data types. They are read from the
 * database only when asked for: see ProfileStore. No blob holds a row's id, so rows can be copied
 * between profiles, and readers accept rows that repeat or overlap, as they do after a merge.
 * profile/annotation_codec.h packs and unpacks the blobs. */
#pragma once

#include "profile/rows.h"

/* Some of one module's sampled functions, packed together so that they share names. */
typedef struct {
    Id module;
    uint64_t low, high; /* all of the code lies in low <= address < high */
    Blob map;           /* address ranges, lines, inline scopes and names of call targets */
    Blob code;          /* the bytes of those ranges; empty if they were left out */
} CodeBundle;

typedef enum {
    SOURCE_UNCHECKED, /* no checksum, and no younger than the binary */
    SOURCE_MATCHES,   /* the checksum in the debug info is the file's */
    SOURCE_NEWER,     /* no checksum, and modified after the binary */
    SOURCE_DIFFERS,   /* the checksum is not the file's */
    SOURCE_STATE_COUNT,
} SourceState;

/* The lines of one file that a module's sampled functions need. */
typedef struct {
    Id module, file;
    uint32_t state; /* SourceState */
    Blob lines;
} SourceText;

typedef struct {
    const char *name;
    const char *scope; /* the namespaces and types around it, or "" */
    uint64_t size;
    Blob fields;
} DataType;

/* An instruction that touches memory, and that was sampled or comes just before one that was. */
typedef struct {
    Id module;
    uint64_t address;
    /* Samples of an imprecise event that land this many bytes later are charged here; 0 if none. */
    uint32_t skid;
    Id type; /* 0 if unknown */
    uint64_t offset;
    const char *field; /* a path such as "inner.items[].key"; "" for the whole of the type */
} MemoryAccess;

typedef struct {
    VEC(CodeBundle) bundles;
    VEC(SourceText) sources;
    VEC(DataType) types;
    VEC(MemoryAccess) accesses;
} Annotations;

extern const struct Table code_bundle_table, source_text_table, data_type_table,
    memory_access_table;
