/* The cache lines that several threads touch, with their fields and code. */
#pragma once

#include "analysis/memory/access_site.h"

typedef enum {
    SHARING_FALSE,   /* the threads want different bytes */
    SHARING_TRUE,    /* they want the same */
    SHARING_UNKNOWN, /* no write was sampled */
} SharingKind;

/* What is at one offset of a line. */
typedef struct {
    const char *name; /* "" if unknown */
    uint32_t offset, size;
    bool is_written;
    U32Vec threads; /* a row for each */
    Amount amount;
    uint64_t latency;
    uint64_t seen;    /* its samples of any event, whatever the filters */
    Id total;         /* the one with most of those */
    uint64_t address; /* of that one's instruction, or 0 */
    CostSite site;
} LineField;

typedef struct {
    uint64_t address; /* 0 after redaction */
    Id region;
    SharingKind sharing; /* by all of the line's samples, whatever the filters */
    size_t threads;
    Amount amount;
    uint64_t latency;
    VEC(LineField) fields; /* by offset */
} SharedLine;

typedef struct {
    VEC(SharedLine) lines; /* heaviest first */
    Arena names;
} SharedLines;

/* The lines that have samples in the function, or for 0 in the analysis. Names and sites are there
 * for those with at least the weight `least`. */
SharedLines shared_lines_find(const Analysis *analysis, CodeStore *store, LabelId function,
                              uint64_t least);
void shared_lines_free(SharedLines *lines);

/* "false", "true" or "unknown". */
const char *sharing_name(SharingKind sharing);
