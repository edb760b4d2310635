/* What people add to a database. A path names a tree node by the keys of its functions, outermost
 * first, one a line; "" is the whole file. */
#pragma once

#include "profile/rows.h"

typedef struct {
    const char *path;
    const char *text;
    const char *author;
    uint64_t created; /* seconds since 1970 */
} Note;

/* A saved view. */
typedef struct {
    const char *name;
    const char *view;    /* as `--view` spells it */
    const char *options; /* shaping options, one `--name=value` a line */
    const char *path;    /* of the cursor */
    const char *author;
    uint64_t created;
} Bookmark;
