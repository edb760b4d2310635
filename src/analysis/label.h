/* A label is what rows are merged by and named after: a function under the present style of names
 * (so with short names, all its instantiations), an address without a symbol, or a group. */
#pragma once

#include "profile/profile.h"

/* An index into one analysis's labels. Label 0 is the root's. */
typedef uint32_t LabelId;

typedef enum {
    LABEL_ROOT,
    LABEL_GROUP, /* a command, process or thread */
    LABEL_FUNCTION,
    LABEL_UNKNOWN, /* "[unknown libz.so.1+0x4f10]" */
    LABEL_MARKER,  /* "[truncated]", "[missing caller]", "[no frames]" */
} LabelKind;

typedef struct {
    const char *name;
    const char *key; /* the same in every style of names, and in a rebuilt program */
    LabelKind kind;
    Origin origin;    /* with --mine and --not-mine applied */
    Id function;      /* one of those that it stands for, or 0 */
    Id module;        /* of that function */
    uint64_t address; /* of a LABEL_UNKNOWN in its module, or 0 */
} Label;

static inline bool label_is_frame(const Label *label)
{
    return label->kind >= LABEL_FUNCTION;
}
