/* The parts that rows of every view are made of. */
#pragma once

#include "analysis/flat.h"
#include "ui/browser/columns.h"

/* A function's name in at most `width` cells: what tells it apart is the last to go. */
void pen_name(Pen *pen, Style style, const char *name, int width);

/* By whose code it is, or as a match of the search. */
Style label_style(const Browser *browser, LabelId label);

bool label_matches(const Browser *browser, LabelId label);

/* Appends "file.c:12" or, lacking that, the module. */
void place_text(const Profile *profile, Id module, NodePlace place, Buffer *out);

/* The whole path and the line, or nothing without a file. */
void pen_source_line(Pen *pen, const Profile *profile, Id file, uint32_t line);

/* The end of a row, from its name on. */
typedef struct {
    const char *name;
    Style style;
    struct {
        char text[40];
        Style style;
    } marks[6]; /* after the name; they stay when it is cut */
    size_t mark_count;
    const char *aside; /* at the right edge, if there is room; may be NULL */
    Style aside_style;
    bool selected;
    bool uncut; /* for a row that is scrolled sideways */
} RowEnd;

void row_end_mark(RowEnd *end, Style style, const char *format, ...) PRINTF_LIKE(3, 4);

/* `row` is the whole row's canvas, whose first column takes the cursor's arrow. */
void row_end_draw(const RowEnd *end, Canvas row, Pen pen);

/* For REQUEST_SCROLL_LEFT and _RIGHT. Returns false for other requests. */
bool scroll_sideways(int *scroll, Request request);

/* Text in the middle of a canvas that has nothing else to show. */
void draw_notice(Canvas canvas, const char *text);
