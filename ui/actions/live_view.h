/* A profile that keeps growing: following it, freezing it and saving it. */
#pragma once

#include "ui/browser/browser.h"

/* Moves to a newer snapshot if there is one, unless the browser is frozen. */
void live_view_follow(Browser *browser);

/* "live, last 10 s", "frozen"... The caller frees it. */
char *live_view_state(const Browser *browser);

/* Returns false for a request that is not about a live profile, or if this is none. */
bool live_view_handle(Browser *browser, Request request);
