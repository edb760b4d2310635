/* The cells of a screen. Views draw UTF-8 through a Pen; whatever falls outside their Canvas is
 * cut off, so no view needs to check the terminal's size or its character set. */
#pragma once

#include "base/text.h"
#include "ui/terminal/style.h"

typedef struct {
    uint32_t character; /* 0 in the right half of a wide character */
    uint32_t accent;    /* a combining character, or 0 */
    Style style;
} Cell;

typedef struct {
    Cell *cells;
    int width, height;
    bool ascii; /* every other character is replaced by a twin of the same width */
} Grid;

/* Also clears the grid. */
void grid_resize(Grid *grid, int width, int height);
void grid_free(Grid *grid);

static inline Cell *grid_cell(const Grid *grid, int x, int y)
{
    return &grid->cells[(size_t)y * grid->width + x];
}

/* Appends a row as UTF-8, without its trailing spaces. */
void grid_row_text(const Grid *grid, int y, Buffer *out);

/* A rectangle of a grid, with its own coordinates. It may be empty. */
typedef struct {
    Grid *grid;
    int left, top, width, height;
} Canvas;

Canvas canvas_of(Grid *grid);

/* The part of a rectangle that lies inside the canvas. */
Canvas canvas_part(Canvas canvas, int x, int y, int width, int height);

/* Cut rows off a canvas, and return them. */
Canvas canvas_take_top(Canvas *canvas, int rows);
Canvas canvas_take_bottom(Canvas *canvas, int rows);

/* `glyph` is one character, one cell wide. */
void canvas_fill(Canvas canvas, Style style, const char *glyph);
void canvas_restyle(Canvas canvas, Style style);

/* Writes along one row. `x` may start below zero, which scrolls the text sideways. */
typedef struct {
    Canvas canvas;
    int x, y;
} Pen;

static inline Pen pen_at(Canvas canvas, int x, int y)
{
    return (Pen){canvas, x, y};
}

/* Cells left before the right edge. */
static inline int pen_room(const Pen *pen)
{
    return MAX(0, pen->canvas.width - pen->x);
}

/* Control characters and bytes that are not UTF-8 show as '?', and a tab as a space. */
void pen_text(Pen *pen, Style style, const char *text);
void pen_text_n(Pen *pen, Style style, const char *text, size_t length);
void pen_format(Pen *pen, Style style, const char *format, ...) PRINTF_LIKE(3, 4);

typedef enum {
    CUT_END,
    CUT_FRONT,
    CUT_MIDDLE,
} Ellipsis;

/* At most `width` cells; an ellipsis stands for what was cut. */
void pen_fitted(Pen *pen, Style style, const char *text, int width, Ellipsis cut);

/* Exactly `width` cells, with the text at their right end. */
void pen_right(Pen *pen, Style style, const char *text, int width);

/* Exactly `width` cells, filled in eighths to a share from 0 to 1. */
void pen_bar(Pen *pen, Style style, double share, int width);

/* A share from 0 to 1 as "100.0%", in six cells. The pen colours it by its size. */
NumberText share_text(double share);
void pen_percent(Pen *pen, double share);

/* The length in bytes of the longest start of the text that fits in `width` cells. */
size_t text_prefix_for_width(const char *text, size_t length, int width);

/* Appends a character as UTF-8. */
void text_append_character(Buffer *out, uint32_t character);
