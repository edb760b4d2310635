/* The frame that dialogs share: a panel across the bottom of the screen, as tall as it needs. It
 * has no side borders, so that text selected with the mouse comes out clean. */
#pragma once

#include "ui/terminal/screen.h"

enum {
    DIALOG_FRAME_ROWS = 3
};

/* Draws the title and the hints, and returns the room between them. */
Canvas dialog_draw(const Screen *screen, Canvas canvas, const char *title, size_t rows,
                   const Hint *hints);

/* Says in the title's row which rows are in view, if some are not. */
void dialog_draw_position(Canvas inside, size_t top, size_t rows);

bool dialog_is_dismissed(const Screen *screen, Action action);
