/* A label is what rows are merged by and named after: a function under the present style of names
 * (so with short names, all its instantiations), code without a symbol (with short names a whole
 * function, else one address), or a group. */
#pragma once

#include "names/short.h"

typedef struct Analysis Analysis;

/* An index into one analysis's labels. Label 0 is the root's. */
typedef uint32_t LabelId;

typedef enum {
    LABEL_ROOT,
    LABEL_GROUP, /* a command, process, thread, or value of a tag */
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

/* Makes the root's label and the functions'. */
void labels_start(Analysis *analysis);
LabelId label_for_address(Analysis *analysis, const Location *location, Id function);
LabelId label_for_text(Analysis *analysis, LabelKind kind, const char *name, const char *key);

/* Gives a join the labels of one more analysis of its profile. Returns the join's label for each of
 * them; the caller frees. */
LabelId *labels_adopt(Analysis *joined, const Analysis *source);

/* The group of each thread id, or 0 for none. The caller frees. */
LabelId *labels_for_groups(Analysis *analysis);

/* The group of each list of tags that a selected total has; NULL unless --group-by applies. The
 * caller frees. */
LabelId *labels_for_tags(Analysis *analysis);

/* The analysis whose profile a function came from. Turns the id into that profile's. */
const Analysis *analysis_function_source(const Analysis *analysis, Id *function);

/* A function's name in any of the SHAPE_NAMES styles. It lives as long as the analysis. */
const char *analysis_function_name(const Analysis *analysis, Id function, uint32_t style);

/* See names/package.h. It lives as long as the analysis. */
const char *analysis_function_package(const Analysis *analysis, Id function);

/* A label's name for scripts: with short names, code without a symbol is "[unknown]". */
const char *analysis_script_name(const Analysis *analysis, LabelId label);

/* The short names of all functions, for names_instantiated_with. */
const ShortNames *analysis_short_names(const Analysis *analysis);

/* The label of `to` that stands for the same function or group, or 0. */
LabelId analysis_same_label(const Analysis *from, LabelId label, const Analysis *to);
