/* The memory view. */
#pragma once

#include "output/report/page.h"

MUST_USE Error *write_memory_view(const Page *page);
