/* The few findings that matter. */
#pragma once

#include "output/report/page.h"

MUST_USE Error *write_summary_view(const Page *page);
