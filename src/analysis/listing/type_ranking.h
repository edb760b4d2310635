/* Data types by the samples on accesses to them, and their layouts. */
#pragma once

#include "analysis/listing/listing.h"

/* The samples that one instruction's access is charged with. */
typedef struct {
    Id access, type;
    uint64_t offset;
    Id location; /* where they landed */
    Amount amount;
} Touch;

typedef struct {
    Id type;
    Amount amount;
    const Touch *touches; /* by offset */
    size_t touch_count;
} RankedType;

typedef struct {
    const Analysis *analysis;
    CodeStore *store;
    Amount whole;  /* all samples of the analysis */
    Amount memory; /* those that are charged to an access */
    Amount known;  /* those whose access has a type */
    bool precise;
    VEC(RankedType) types; /* heaviest first; type 0, if there, is last and stands for unknown */
    VEC(Touch) touches;
} TypeRanking;

/* The analysis and the store must outlive the ranking. */
TypeRanking type_ranking_new(const Analysis *analysis, CodeStore *store);
void type_ranking_free(TypeRanking *ranking);

const DataType *ranked_type_row(const TypeRanking *ranking, const RankedType *type);
const char *ranked_type_name(const TypeRanking *ranking, const RankedType *type);

/* Appends one sentence on how many samples have a type. */
void type_ranking_summary(const TypeRanking *ranking, Buffer *out);

typedef enum {
    LAYOUT_FIELD,
    LAYOUT_HOLE,
    LAYOUT_CACHE_LINE, /* the boundary at `offset`, for an object that starts on one */
} LayoutRowKind;

typedef struct {
    LayoutRowKind kind;
    TypeField field;
    Amount amount;        /* of the accesses that start within it */
    const Touch *touches; /* those accesses */
    size_t touch_count;
    bool straddles; /* it would fit in one cache line, but lies in two */
} LayoutRow;

typedef VEC(LayoutRow) LayoutRows;

/* A type without members gets one row for the whole. The caller frees the vector. */
LayoutRows layout_rows(const TypeRanking *ranking, const RankedType *type);

/* Appends a row's name, indented, as the report and the browser show it. */
void layout_row_name(const LayoutRow *row, Buffer *out);

/* An instruction that touches a field. */
typedef struct {
    const Touch *touch;
    Id module;
    uint64_t address;
    const char *field;
    LabelId host;         /* the physical function */
    const char *function; /* the innermost of the user's own at the instruction, else the host */
    SourcePlace place;    /* within that */
} FieldUse;

typedef VEC(FieldUse) FieldUses;

/* Heaviest first. Names go to the arena. The caller frees the vector. */
FieldUses layout_uses(const TypeRanking *ranking, const Touch *touches, size_t count, Arena *arena);
