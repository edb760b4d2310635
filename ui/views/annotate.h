/* The state of the annotation view, which its drawing and its keys share. */
#pragma once

#include "analysis/listing/listing_rows.h"
#include "ui/browser/browser.h"
#include "ui/widgets/list.h"

typedef struct {
    CodeStore *store; /* opened on first use */
    Listing listing;
    ListingRows rows;
    U32Vec spots; /* the rows that have samples, heaviest first */
    ListingShow show;
    Syntax syntax;
    bool this_path;

    List list;
    U32Vec jumps; /* the rows that jumps were followed from */
    int scroll, number_width;
    int first_y; /* where the list was drawn */
} AnnotateView;

/* NULL if there are no rows. */
const ListingRow *annotate_cursor_row(const AnnotateView *view);
const ListedInstruction *annotate_cursor_instruction(const AnnotateView *view);

void annotate_draw(Browser *browser, void *state, Canvas canvas);
void annotate_describe(Browser *browser, void *state, Canvas canvas);

/* Opens a pane on the cursor's instruction, which there must be. */
void annotate_show_details(Browser *browser, const AnnotateView *view);
