/* A dialog that shows a document, and scrolls. */
#pragma once

#include "ui/terminal/screen.h"
#include "ui/widgets/document.h"

/* Returns when the user closes it. */
void pane_show(Screen *screen, const char *title, const Document *document);
void pane_show_text(Screen *screen, const char *title, const char *text);

/* Every request with its present keys. */
void pane_show_help(Screen *screen);
