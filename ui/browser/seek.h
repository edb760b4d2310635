/* Jumping to matches of a search, and to marked nodes. */
#pragma once

#include "ui/browser/browser.h"

/* Sets what is sought; NULL or "" ends the search. */
void seek_set(Browser *browser, const char *text);

/* Matches the same text against a new analysis, and forgets its marked nodes. */
void seek_renew(Browser *browser);

/* Returns false for a request that is no search and no jump. */
bool seek_handle(Browser *browser, Request request);
