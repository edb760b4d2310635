/* The requests that change the shape or the numbers: toggles, filters, pickers and undo. */
#pragma once

#include "ui/browser/browser.h"

/* Returns false for any other request. */
bool filters_handle(Browser *browser, Request request);

/* Returns false if no filter is set. */
bool filters_undo(Browser *browser);

/* Appends the breadcrumb: the filters, and each setting that is neither its default nor in the
 * footer. Returns whether there is a filter. */
bool filters_describe(const Browser *browser, Buffer *out);
