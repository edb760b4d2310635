/* The whole screen: header, tabs, breadcrumb, the view in front, the detail pane and the footer. */
#pragma once

#include "ui/browser/browser.h"

/* For Screen.draw; the context is the Browser. */
void frame_draw(void *context, Canvas canvas);
