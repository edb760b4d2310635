/* Folding never hides what the user asks about: the matches of a search, and the function that a
 * view or --function is about, have rows for as long as the question stands. */
#pragma once

#include "ui/browser/browser.h"

/* Replaces `keys` with what Shape.kept should be. */
void reveal_list(const Browser *browser, TextList *keys);

/* Folds anew if the question has changed. */
void reveal_update(Browser *browser);
