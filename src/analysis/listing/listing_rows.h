/* A listing laid out as rows, with the arrows of its jumps. */
#pragma once

#include "analysis/listing/listing.h"

typedef enum {
    SHOW_BOTH,
    SHOW_SOURCE,
    SHOW_INSTRUCTIONS,
    SHOW_COUNT,
} ListingShow;

typedef enum {
    LISTED_COPY,         /* `index` is that of a copy, whose instructions follow */
    LISTED_FILE,         /* of the first line in a file */
    LISTED_LINE,         /* of a line, with its cost */
    LISTED_QUOTE,        /* of an instruction: the subject's line that it comes from */
    LISTED_INLINE_QUOTE, /* the same, for its line in an inlined function */
    LISTED_INSTRUCTION,
    LISTED_GAP, /* something is left out */
} ListingRowKind;

enum {
    ARROW_LANES = 3
};

typedef struct {
    ListingRowKind kind;
    uint32_t index;
    uint8_t lanes[ARROW_LANES]; /* from the left */
    bool is_target;
} ListingRow;

typedef struct {
    VEC(ListingRow) rows;
    U32Vec of_instructions; /* the row of each instruction; with SHOW_SOURCE, empty */
} ListingRows;

/* A listing without lines shows its instructions instead. */
ListingRows listing_rows(const Listing *listing, ListingShow show);
void listing_rows_free(ListingRows *rows);

/* Zero for rows that carry no cost of their own. */
Cost listing_row_cost(const Listing *listing, const ListingRow *row);

/* Likewise NULL. */
const Value *listing_row_values(const Listing *listing, const ListingRow *row);

/* Likewise zero. */
BranchCounts listing_row_branches(const Listing *listing, const ListingRow *row);

/* The instruction that best stands for the row, or NULL. */
const ListedInstruction *listing_row_instruction(const Listing *listing, const ListingRow *row);

/* Appends ARROW_LANES + 1 cells. A jump that has no lane gets only its direction. */
void listing_row_arrows(const Listing *listing, const ListingRow *row, Buffer *out);

/* The parts of a row's text, each of which may be empty. */
typedef struct {
    Buffer number; /* an address or a line number */
    Buffer text;
    Buffer aside; /* the data type, the counts of branches, or where an inlined line is */
} ListingText;

/* Replaces the texts. */
void listing_row_text(const Listing *listing, const ListingRow *row, ListingText *text);
void listing_text_free(ListingText *text);

/* Cells for the widest number. */
int listing_number_width(const Listing *listing, const ListingRows *rows);

/* Appends "push vec.rs:12 < merge main.rs:7", innermost first. */
void listing_describe_chain(const ListedInstruction *instruction, Buffer *out);
