/* What the views of a report have in common. Only src/report includes this. */
#pragma once

#include "base/json.h"
#include "output/report/report.h"

/* A report being written. A view writes JSON members if `json` is set, and otherwise text. */
typedef struct {
    const Analysis *analysis;
    const ReportRequest *request;
    FILE *out;
    Json *json;
    Amount whole;         /* 100% */
    const Values *wholes; /* whose totals are 100% in the further columns; NULL for all samples */
    uint64_t least;       /* the weight below which rows are left out */
} Page;

MUST_USE Error *write_tree_view(const Page *page);
MUST_USE Error *write_flat_view(const Page *page);
MUST_USE Error *write_lines_view(const Page *page);
MUST_USE Error *write_function_view(const Page *page);
MUST_USE Error *write_threads_view(const Page *page);
MUST_USE Error *write_timeline_view(const Page *page);

/* What a diff's rows show the change in. */
Part page_compared(const Page *page);

/* Whether a row's total reaches `least`, or the same share of any further column. In a diff it goes
 * by what is compared, which must reach the minimum on either side, or fail the check. */
bool page_shows(const Page *page, const Values *values, uint64_t least);

/* "97.1%"; a share that is there, but rounds to nothing, is "<0.1%". */
NumberText percent_text(Amount part, Amount whole);

/* Writes "(3 more below 0.5%)" and a newline: `least` as a share of 100%, like the rows' own. */
void write_remainder(const Page *page, size_t rows, uint64_t least);

/* Writes "  main.rs:17", else "  libc.so.6", else nothing. */
void write_place(FILE *out, const Profile *profile, Id module, Id file, uint32_t line);

/* Appends the event, the samples and their weight. */
void describe_selection(const Analysis *analysis, Buffer *out);

/* Writes each line after the prefix. */
void write_prefixed(FILE *out, const char *prefix, const char *lines);

/* An object of `samples`, `weight` and `percent`. */
void json_amount(Json *json, const char *key, const Selection *selection, Amount amount,
                 Amount whole);

/* As a string such as "0x11a0", since JSON numbers cannot hold every address. */
void json_address(Json *json, const char *key, uint64_t address);

/* `name`, and `address` for one without a symbol. */
void json_label(Json *json, const Analysis *analysis, LabelId label);

/* `module`, `file` and `line`, each null if unknown. */
void json_place(Json *json, const Profile *profile, Id module, Id file, uint32_t line);

/* `event`, `unit`, `samples`, `weight` and `caveats`. */
void json_selection(Json *json, const Analysis *analysis);

/* An array of the text's lines. */
void json_lines(Json *json, const char *key, const char *lines);

/* `notes`, an array. */
void json_notes(Json *json, const Profile *profile);

/* The lines that join the rows of a tree. An only child stays under its parent, so that depth
 * costs width only where the tree branches. All zero is empty. */
typedef struct {
    Buffer rails;  /* what the newest row's children start with */
    U32Vec widths; /* by depth: the length of `rails` after that row */
} Branches;

/* Writes what precedes a row's name. Rows come from top to bottom, and the first has depth 1. */
void branches_write(Branches *branches, FILE *out, uint32_t depth, size_t position,
                    size_t siblings);
void branches_free(Branches *branches);
