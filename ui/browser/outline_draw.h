/* How an outline looks. */
#pragma once

#include "ui/browser/outline.h"

/* `caption` follows the column headings. */
void outline_draw(Outline *outline, const Browser *browser, Canvas canvas, const char *caption);

/* Appends the open rows as text, on the screen or not. The state starts with an Outline. */
void outline_write(Browser *browser, void *state, Buffer *out);
