/* The row of tabs. Where it is too narrow, titles are shortened, and then left out from the right.
 */
#pragma once

#include "ui/browser/browser.h"

void tabs_draw(const Browser *browser, Canvas row);

/* The tab at a column of browser->tabs, or VIEW_COUNT. */
ViewId tabs_at(const Browser *browser, int x);

/* Whether the row has the view's tab. A view without one still answers to its key. */
bool tabs_offer(const Browser *browser, ViewId id);
