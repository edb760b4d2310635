/* Lists: functions, modules, files, packages and lines, and one function's callers and callees. A
 * total counts a sample once however often the row is on its stack, and ignores --recursion. */
#pragma once

#include "analysis/tree/analysis.h"

typedef struct {
    const char *name; /* of the label or package, or a path; lives with the analysis */
    LabelId label;    /* 0 in lists of modules, files and packages */
    Id module, file;  /* of a function: those that it is listed under */
    uint32_t line;    /* of a function: its definition */
    unsigned marks;
    Values values; /* live with the analysis */
} FlatRow;

/* The functions below replace the rows. The caller frees the vector. */
typedef VEC(FlatRow) FlatRows;

typedef enum {
    FLAT_BY_FUNCTION,
    FLAT_BY_MODULE,
    FLAT_BY_FILE,
    FLAT_BY_PACKAGE,
    FLAT_GROUPING_COUNT,
} FlatGrouping;

typedef enum {
    FLAT_SORT_SELF,
    FLAT_SORT_TOTAL,
    FLAT_SORT_NAME,
    FLAT_SORT_LINE, /* by file, then line */
} FlatOrder;

/* Sorted by self. */
void flat_list(const Analysis *analysis, FlatGrouping grouping, FlatRows *rows);

/* The group that a row is, or that its function is in: the id of a module or file, or the hash of
 * a package's name. */
uint64_t flat_group(const Analysis *analysis, FlatGrouping grouping, const FlatRow *row);

/* The functions of one group. */
void flat_members(const Analysis *analysis, FlatGrouping grouping, uint64_t group, FlatRows *rows);

/* A row for each source line of a label, or of all with label 0, sorted by self. Time in inlined
 * and called functions is in the total of the line that calls them. */
void flat_lines(const Analysis *analysis, LabelId label, FlatRows *rows);

void flat_sort(FlatRows *rows, FlatOrder order);

/* Merged over all call sites, and sorted by total: the samples that hold that call. A caller's
 * `self` is the function's self under it; a callee's is its own under the function. */
typedef struct {
    FlatRow function;
    FlatRows callers, callees;
    /* For a library function, the lines of the user's code that lead to it. Where library frames
     * are folded, `callers` are these too, and whatever called it on the other stacks. */
    FlatRows sites;
} FunctionPage;

FunctionPage function_page(const Analysis *analysis, LabelId label);
void function_page_free(FunctionPage *page);

/* The label with samples that a person means by `text`: an exact name or key, else the end of a
 * name, else a regular expression. Fails, listing candidates, unless that gives exactly one. */
MUST_USE Error *analysis_find_label(const Analysis *analysis, const char *text, LabelId *label);

/* Replaces `keys` with those of the library functions that `text` may mean, folded or not. */
void analysis_list_fitting(const Analysis *analysis, const char *text, TextList *keys);

/* Replaces a folded analysis of one profile by one that keeps those functions. `text` may be NULL.
 */
MUST_USE Error *analysis_reveal(Analysis **analysis, const char *text);
