/* What keys and clicks do to an outline. */
#pragma once

#include "ui/browser/outline.h"

/* Moving, opening, closing, zooming. Returns false for other requests. */
bool outline_handle(Outline *outline, Request request);

/* The state starts with an Outline. */
bool outline_click(Browser *browser, void *state, int x, int y);
