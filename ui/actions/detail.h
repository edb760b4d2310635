/* What there is to say about the selected row. */
#pragma once

#include "ui/browser/browser.h"

enum {
    DETAIL_ROWS = 3
};

/* The full name; the place and the samples; and the most telling other fact. */
void detail_draw(const Browser *browser, const Subject *subject, Canvas canvas);

/* Panes with all of it, with why the node is where it is, and about the file. */
void detail_show(Browser *browser);
void detail_show_why(Browser *browser);
void detail_show_file(Browser *browser);

/* Lives as long as the analysis. */
const char *detail_full_name(const Subject *subject);
