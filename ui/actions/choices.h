/* Picking threads, processes, recordings and events, and the column to sort by. */
#pragma once

#include "ui/browser/browser.h"

/* Returns false for any other request. */
bool choices_handle(Browser *browser, Request request);
