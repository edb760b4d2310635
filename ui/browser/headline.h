/* The summary of the browser's analysis, and its heaviest finding as one line. */
#pragma once

#include "ui/browser/browser.h"

/* Made on first use, and valid until the analysis changes. Not for a diff. */
const Summary *headline_summary(Browser *browser);

/* Call when the analysis is replaced. The line itself lasts while the samples are the same. */
void headline_forget(Browser *browser, bool same_samples);

/* Takes the canvas's first row, if there is a finding. */
void headline_draw(Browser *browser, Canvas *canvas);
