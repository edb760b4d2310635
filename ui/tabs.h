/* The row of tabs. Titles are cut where the row is too narrow for all of them. */
#pragma once

#include "ui/browser/browser.h"

void tabs_draw(const Browser *browser, Canvas row);

/* The tab at a column of browser->tabs, or VIEW_COUNT. */
ViewId tabs_at(const Browser *browser, int x);

/* Whether the row has the view's tab. A view without one still answers to its key. */
bool tabs_offer(const Browser *browser, ViewId id);
