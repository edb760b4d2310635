/* The view of what was waited for. */
#pragma once

#include "output/report/page.h"

MUST_USE Error *write_waits_view(const Page *page);
