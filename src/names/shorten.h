/* One short name, with as much detail as is asked for. */
#pragma once

#include "names/parse.h"

/* Details that tell namesakes apart, in the order in which they are tried. */
typedef enum {
    DETAIL_ORDINAL = 1 << 0, /* of a closure that has a place */
    DETAIL_NESTING = 1 << 1, /* the closures around it */
    DETAIL_TRAIT = 1 << 2,   /* <Type as Trait>::method */
    DETAIL_TRAIT_PATH = 1 << 3,
    DETAIL_PARAMETERS = 1 << 4, /* their types' own names */
    DETAIL_WHOLE_PARAMETERS = 1 << 5,
} Detail;

/* All zero gives the plain short name. */
typedef struct {
    unsigned details;    /* Detail flags */
    unsigned extra_path; /* how many more words of the path to keep */
} ShortStyle;

/* Where a function was written. */
typedef struct {
    const char *file; /* a base name */
    uint32_t line;    /* 0 if unknown */
} WrittenAt;

/* What shortening found out about a name. */
typedef struct {
    bool is_parsed;
    bool has_more_path;
    bool is_closure;
    bool lacks_ordinal; /* of a closure on its path */
    bool is_bare;       /* one word, as line tables give it */
    bool has_parameters;
    Span position; /* within a script */
} NameFacts;

NameFacts shorten(Buffer *out, Span name, WrittenAt place, ShortStyle style);
void shorten_parsed(Buffer *out, const ParsedName *name, WrittenAt place);

/* Appends "{closure#1}" for a closure, and the word with no generic arguments for other parts. */
void part_append(Buffer *out, const NamePart *part);
