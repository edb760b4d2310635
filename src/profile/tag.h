/* Tags are what a sample says about itself: a tracepoint's arguments, or pprof's labels.
 *
 * A sample's tags are a list, named by its last row. The total holds the list, so that views can
 * group by a tag. A key with very many values would give each sample a total of its own, so beyond
 * its first values the total says only "another", and the sample's own list has the value. */
#pragma once

#include "profile/rows.h"

typedef enum {
    TAG_INTEGER,
    TAG_ADDRESS,
    TAG_TEXT,
    TAG_KIND_COUNT,
} TagKind;

typedef struct {
    Id event;
    const char *name;
    const char *unit; /* "bytes", "nanoseconds", or "" */
    uint32_t kind;    /* TagKind */
} TagKey;

/* Of two rows of a list that have one key, the later counts. */
typedef struct {
    Id parent; /* the row before; always a smaller id */
    Id key;
    uint64_t number; /* a TAG_INTEGER is signed */
    const char *text;
    uint32_t is_other; /* it stands for all the values that the totals do not tell apart */
} Tag;
