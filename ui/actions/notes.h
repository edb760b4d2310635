/* Notes and bookmarks: leaving them, listing them and going to them. */
#pragma once

#include "ui/browser/browser.h"

/* Returns false for any other request. */
bool notes_handle(Browser *browser, Request request);

/* If the profile came from a pipe, asks for a file to save it in. Returns false if the user
 * declines. */
bool notes_offer_file(Browser *browser, const char *label);

/* Takes the view and the cursor from a bookmark, but not its shape. */
void notes_go_to_bookmark(Browser *browser, const Bookmark *bookmark);

/* If the file has bookmarks or notes, turns the greeting on; with `go`, also goes to the newest. */
void notes_greet(Browser *browser, bool go);

/* Takes the rows that it needs from the bottom of the canvas. */
void notes_draw_greeting(const Browser *browser, Canvas *canvas);
