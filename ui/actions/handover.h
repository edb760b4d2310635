/* Taking what is on the screen elsewhere: to the editor, the clipboard, a file or a command. */
#pragma once

#include "ui/browser/browser.h"

/* Returns false for any other request. */
bool handover_handle(Browser *browser, Request request);
