/* Splitting, weighing and filtering by the samples' tags. */
#pragma once

#include "ui/browser/browser.h"

void tags_pick(Browser *browser);
